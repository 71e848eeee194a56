"""Masks, and the ways to choose them."""
