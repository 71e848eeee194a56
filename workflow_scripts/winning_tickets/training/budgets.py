"""Limits on the work of jobs. The estimates of costs read them too, and must not import torch."""

# A CPU's time and memory grow linearly with the tokens, so `check` need not try a larger batch.
CHECKED_CPU_TOKENS = 4096
# Each export is timed on so many texts at each batch size, so many times.
TIMED_TEXTS, TIMED_ROUNDS = 64, 3
# On a CPU, a cut run keeps its teacher's hidden states in memory if they take no more than this.
MOST_REMEMBERED_BYTES = 4e9
