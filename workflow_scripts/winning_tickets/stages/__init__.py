"""Costly results as frozen values, whose fingerprints name their folders."""
