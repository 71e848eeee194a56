"""Shapley values and pairwise interactions, from one weighted regression.

The regression has a coefficient for each word and each pair, and weights subsets by the Shapley
kernel. The pairs' coefficients are the faithful Shapley interactions. A word's Shapley value is its
coefficient plus half of each of its pairs', and is exact if every subset is in the fit.
"""

import math
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from winning_tickets.explain.word_game import Floats, Subsets

Game = Callable[[Subsets], Floats]
# With fewer sampled subsets for each pair, the regression overfits.
_SUBSETS_PER_PAIR = 10


class Shapley(NamedTuple):
    values: Floats
    # Interactions, keyed by the positions of the two words, the lower first.
    pairs: dict[tuple[int, int], float]
    exact: bool
    # The regression's weighted R squared. None if there is no variance to explain.
    fit: float | None


def shapley(game: Game, words: int, budget: int, seed: int, pairs: bool = True) -> Shapley:
    """Exact if `budget` covers all subsets. Otherwise only the most promising pairs are fitted."""
    subsets, weights = _subsets(words, budget, np.random.RandomState(seed))
    exact = len(subsets) == 2**words
    gains = game(subsets)
    gains = gains - gains[0]
    values, fit = _regress(subsets, gains, weights)
    if not pairs:
        return Shapley(values, {}, exact, fit)

    word_pairs = np.transpose(np.triu_indices(words, 1))
    if not exact:
        # Rank the pairs by their covariance with the residuals of the fit to single words.
        centred = subsets - subsets.mean(axis=1, keepdims=True)
        covariance = centred.T * (weights * (gains - subsets @ values)) @ centred
        strongest = np.argsort(-abs(covariance[*word_pairs.T]))[: budget // _SUBSETS_PER_PAIR]
        word_pairs = word_pairs[np.sort(strongest)]
    features = np.hstack([subsets, subsets[:, word_pairs].all(axis=2)])
    coefficients, fit = _regress(features, gains, weights)
    values, interactions = coefficients[:words], coefficients[words:]
    np.add.at(values, word_pairs, interactions[:, None] / 2)
    by_pair = dict(zip(map(tuple, word_pairs.tolist()), interactions.tolist(), strict=True))
    return Shapley(values, by_pair, exact, fit)


def _subsets(words: int, budget: int, random: np.random.RandomState) -> tuple[Subsets, Floats]:
    """Subsets and their Shapley kernel weights. The first is empty, and the second is full."""
    groups, weights = [np.zeros((1, words), bool), np.ones((1, words), bool)], [0.0, 0.0]
    # Subsets are drawn with their complements, so a group has two sizes, except the middle group.
    sizes_in_group = {size: 1 if 2 * size == words else 2 for size in range(1, words // 2 + 1)}
    kernel = {size: count / (size * (words - size)) for size, count in sizes_in_group.items()}
    left = budget - 2
    for size, count in sizes_in_group.items():
        total = math.comb(words, size) * count
        # The smallest groups come first, and pass on the budget that they cannot use.
        quota = total if 2**words <= budget else left * kernel[size] / sum(kernel.values())
        if total <= quota:
            positions = np.array(list(combinations(range(words), size)))
        else:
            positions = random.rand(max(1, int(quota / 2)), words).argsort()[:, :size]
        half = _as_subsets(positions, words)
        group = np.unique(np.vstack([half, ~half]), axis=0)
        groups.append(group)
        weights += [kernel.pop(size) / len(group)] * len(group)
        left -= len(group)
    return np.vstack(groups), np.array(weights)


def _as_subsets(positions: NDArray[np.intp], words: int) -> Subsets:
    subsets = np.zeros((len(positions), words), bool)
    np.put_along_axis(subsets, positions, True, axis=1)
    return subsets


def _regress(features: Subsets, gains: Floats, weights: Floats) -> tuple[Floats, float | None]:
    """Weighted least squares and its R squared. The coefficients sum to the whole text's gain."""
    design = features.astype(float)
    # To meet that constraint, split the gain evenly and fit deviations that sum to zero.
    fraction_present = design.mean(axis=1)
    root = np.sqrt(weights)
    centred, remainder = design - fraction_present[:, None], gains - fraction_present * gains[1]
    coefficients = np.linalg.lstsq(centred * root[:, None], remainder * root, rcond=1e-10)[0]
    coefficients += gains[1] / len(coefficients)
    residual_squares = weights @ (design @ coefficients - gains) ** 2
    total_squares = weights @ (gains - weights @ gains / (weights.sum() or 1)) ** 2
    r_squared = float(1 - residual_squares / total_squares) if total_squares > 1e-12 else None
    return coefficients, r_squared
