"""The config, and its expansion into runs. Imports no torch, pandas or transformers."""
