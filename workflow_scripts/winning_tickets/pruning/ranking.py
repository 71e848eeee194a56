"""Ways to choose a mask."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from winning_tickets.pruning.mask import Mask


def global_magnitude(
    weights: Mapping[str, Tensor], sparsity: float, previous: Mask | None = None
) -> Mask:
    """Prune the smallest weights of all matrices at once."""
    scores = _magnitudes(weights, previous)
    pruned = _lowest(torch.cat([score.flatten() for score in scores.values()]), sparsity)
    parts = pruned.split([score.numel() for score in scores.values()])
    return Mask(
        {name: part.view(scores[name].shape) for name, part in zip(scores, parts, strict=True)}
    )


def layer_magnitude(
    weights: Mapping[str, Tensor], sparsity: float, previous: Mask | None = None
) -> Mask:
    """Prune the same share of every matrix."""
    scores = _magnitudes(weights, previous)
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


def _magnitudes(weights: Mapping[str, Tensor], previous: Mask | None) -> dict[str, Tensor]:
    scores = {name: weight.detach().abs() for name, weight in weights.items()}
    # What was pruned before goes first, even ahead of a kept weight that happens to be zero.
    for name, pruned in previous.pruned.items() if previous else ():
        scores[name].masked_fill_(pruned, -1)
    return scores


def _lowest(scores: Tensor, share: float) -> Tensor:
    """True for exactly that share of the scores. Of tied scores, the first go."""
    flat = scores.flatten()
    count = round(share * len(flat))
    threshold = _smallest(flat, count) if count else -np.inf
    lowest = flat < threshold
    lowest[(flat == threshold).nonzero()[: count - int(lowest.sum())]] = True
    return lowest.view(scores.shape)


def _smallest(values: Tensor, place: int) -> float:
    """A GPU sorts faster than it selects, and a CPU the other way round."""
    if values.is_cuda:
        return float(values.sort().values[place - 1])
    return float(np.partition(values.numpy(), place - 1)[place - 1])


BY_MAGNITUDE = {"global": global_magnitude, "layer": layer_magnitude}
