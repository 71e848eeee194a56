"""The order in which a run sees its training texts."""

import numpy as np

from winning_tickets.config.training import Training
from winning_tickets.models.examples import Examples, Rows, in_batches

# By length, texts are sorted within pools, so that a text gets new neighbours in each epoch.
_BATCHES_IN_A_POOL = 50


def training_batches(examples: Examples, training: Training, seed: int, epoch: int) -> list[Rows]:
    """The order depends on the seed and the epoch alone, so tickets and resumed runs repeat it."""
    random, size = np.random.RandomState([seed, epoch]), training.batch_size
    shuffled = random.permutation(len(examples))
    if training.batches == "random":
        return in_batches(shuffled, size)
    pools = in_batches(shuffled, size * _BATCHES_IN_A_POOL)
    by_length = (pool[np.argsort(examples.lengths[pool], kind="stable")] for pool in pools)
    batches = [batch for pool in by_length for batch in in_batches(pool, size)]
    return [batches[i] for i in random.permutation(len(batches))]
