"""Limits on the work of jobs. The estimates of costs read them too, and must not import torch."""

# A CPU's time and memory grow linearly with the tokens, so `check` need not try a larger batch.
CHECKED_CPU_TOKENS = 4096
# Each export is timed on so many texts at each batch size, so many times.
TIMED_TEXTS, TIMED_ROUNDS = 64, 5
# On a CPU, a cut run keeps no more than this of its teacher's hidden states in memory.
MOST_REMEMBERED_BYTES = 4e9
