"""The order in which a run sees its training texts."""

import numpy as np

from winning_tickets.models.examples import Examples, Rows, in_batches

# Texts of like length share a batch. They are sorted within pools, and not over the whole split,
# so that a text gets new neighbours in each epoch.
_BATCHES_IN_A_POOL = 50


def training_batches(examples: Examples, batch_size: int, seed: int, epoch: int) -> list[Rows]:
    """The order depends on the seed and the epoch alone, so tickets and resumed runs repeat it."""
    random = np.random.RandomState([seed, epoch])
    pools = in_batches(random.permutation(len(examples)), batch_size * _BATCHES_IN_A_POOL)
    by_length = (pool[np.argsort(examples.lengths[pool], kind="stable")] for pool in pools)
    batches = [batch for pool in by_length for batch in in_batches(pool, batch_size)]
    return [batches[i] for i in random.permutation(len(batches))]
