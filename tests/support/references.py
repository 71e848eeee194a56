"""Short ways to the product's masks and bounds, from plain arrays."""

import numpy as np

from winning_tickets.analysis.paired import compare_estimates
from winning_tickets.pruning.selection import select
from winning_tickets.tasks.task import Estimate


def by_magnitude(weights, sparsity, previous=None, ranking="global"):
    scores = {name: weight.abs() for name, weight in weights.items()}
    return select(scores, sparsity, ranking, previous)


def bounds_of(gains):
    """`gains[row, seed]` is 1 where only the run is right, and -1 where only its parent is."""
    sides = (np.maximum(sign * gains, 0).T for sign in (1, -1))
    return compare_estimates(*(list(map(Estimate.of_accuracy, side)) for side in sides))
