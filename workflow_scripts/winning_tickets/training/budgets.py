"""Limits on the work of jobs. The estimates of costs read them too, and must not import torch."""

# A CPU's time and memory grow linearly with the tokens, so `check` need not try a larger batch.
CHECKED_CPU_TOKENS = 4096
# Each export is timed on so many texts at each batch size, so many times.
TIMED_TEXTS, TIMED_ROUNDS = 64, 5
# On a CPU, a cut run keeps no more than this of its teacher's hidden states in memory.
MOST_REMEMBERED_BYTES = 4e9
# The bag of words has at most so many weights, and keeps the vectors of so much text in memory.
MOST_LINEAR_WEIGHTS, CHARACTERS_KEPT_AS_VECTORS = 30_000_000, 15_000_000


def linear_passes(rows: int) -> int:
    """The most passes of the bag of words over its training rows. Many rows need few."""
    return min(30, max(1, 1_500_000 // rows))
