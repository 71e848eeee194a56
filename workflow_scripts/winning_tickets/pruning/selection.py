"""Selection: from scores to a mask of exactly the asked sparsity."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from winning_tickets.config.pruning import TWO_OF_FOUR
from winning_tickets.pruning.criteria import Scores
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.two_of_four import shuffled_in_fours, with_two_of_four_spared


def select(scores: Scores, sparsity: float, ranking: str, previous: Mask | None = None) -> Mask:
    """Prune the lowest scores. What `previous` has pruned goes first, whatever its score."""
    scores = {name: score.detach() for name, score in scores.items()}
    for name, pruned in previous.pruned.items() if previous else ():
        scores[name] = scores[name].masked_fill(pruned, -math.inf)
    return RANKINGS[ranking].select(scores, sparsity)


def across_matrices(scores: Scores, sparsity: float) -> Mask:
    """Global pruning: all weights compete, so some matrices end up sparser than others."""
    pruned = _lowest(torch.cat([score.flatten() for score in scores.values()]), sparsity)
    parts = pruned.split([score.numel() for score in scores.values()])
    return Mask(
        {name: part.view(scores[name].shape) for name, part in zip(scores, parts, strict=True)}
    )


def within_each_matrix(scores: Scores, sparsity: float) -> Mask:
    """Layer-wise pruning: every matrix gets the same sparsity."""
    return Mask({name: _lowest(score, sparsity) for name, score in scores.items()})


def within_each_four(scores: Scores, sparsity: float) -> Mask:
    """At a sparsity of 0.5 this is 2:4. On the way there, no four lose more than two."""
    return within_each_matrix(with_two_of_four_spared(scores), sparsity)


def shuffled(mask: Mask, seed: int) -> Mask:
    """A random mask that prunes as many weights of each matrix as `mask` does."""
    random = np.random.default_rng(seed)
    return Mask(
        {
            name: torch.from_numpy(random.permutation(pruned.numpy().ravel())).view(pruned.shape)
            for name, pruned in mask.pruned.items()
        }
    )


def _lowest(scores: Tensor, fraction: float) -> Tensor:
    """True for exactly that fraction of the scores. Of tied scores, the first ones are taken."""
    flat = scores.flatten()
    count = round(fraction * len(flat))
    threshold = _kth_smallest(flat, count) if count else -math.inf
    lowest = flat < threshold
    lowest[(flat == threshold).nonzero()[: count - int(lowest.sum())]] = True
    return lowest.view(scores.shape)


def _kth_smallest(values: Tensor, k: int) -> float:
    """A GPU is faster at sorting everything, and a CPU at partitioning."""
    if values.is_cuda:
        return float(values.sort().values[k - 1])
    return float(np.partition(values.numpy(), k - 1)[k - 1])


class Ranking(NamedTuple):
    select: Callable[[Scores, float], Mask]
    # From a mask and a seed to its random control.
    shuffle: Callable[[Mask, int], Mask]


# By the setting `pruning.ranking`.
RANKINGS = {
    "global": Ranking(across_matrices, shuffled),
    "layer": Ranking(within_each_matrix, shuffled),
    TWO_OF_FOUR: Ranking(within_each_four, shuffled_in_fours),
}
