"""Models, tokens and the one training loop."""
