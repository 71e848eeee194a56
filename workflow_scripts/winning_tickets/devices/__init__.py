"""CPUs and GPUs: finding one, claiming it and computing on it."""
