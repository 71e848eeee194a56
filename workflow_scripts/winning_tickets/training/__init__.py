"""The one training loop, and all that a run does around it."""
