"""Pretrained models: their families, tokenizers, loading and forward pass."""
