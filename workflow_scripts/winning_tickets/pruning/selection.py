"""Selection: from scores to a mask of exactly the asked sparsity."""

import math

import numpy as np
import torch
from torch import Tensor

from winning_tickets.pruning.criteria import Scores
from winning_tickets.pruning.mask import Mask


def select(scores: Scores, sparsity: float, ranking: str, previous: Mask | None = None) -> Mask:
    """Prune the lowest scores. What `previous` has pruned goes first, whatever its score."""
    scores = {name: score.detach() for name, score in scores.items()}
    for name, pruned in previous.pruned.items() if previous else ():
        scores[name] = scores[name].masked_fill(pruned, -math.inf)
    return SELECTIONS[ranking](scores, sparsity)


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


# By the setting `pruning.ranking`.
SELECTIONS = {"global": across_matrices, "layer": within_each_matrix}
