"""What a study stores, as frozen values whose fingerprints name their folders."""
