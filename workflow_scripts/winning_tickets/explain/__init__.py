"""Which words decided a prediction, and how far such explanations can be trusted."""
