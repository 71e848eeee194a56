"""Shapley values and pairwise interactions, from one weighted regression.

Fit a term for each word and each pair to the game, under Shapley's weights for subsets. The pairs'
terms are the faithful Shapley interactions. A word's term and half of each of its pairs' add up to
its Shapley value: exactly so if every subset is in the fit.
"""

import math
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from winning_tickets.explain.word_game import Floats, Subsets

Game = Callable[[Subsets], Floats]
# With fewer, a sampled fit follows its noise.
_SUBSETS_FOR_A_PAIR = 10


class Shapley(NamedTuple):
    values: Floats
    # By two places in the text, the lower first.
    pairs: dict[tuple[int, int], float]
    exact: bool
    # R squared, under the weights of the fit. None where there is nothing to fit.
    fit: float | None


def shapley(game: Game, words: int, budget: int, seed: int, pairs: bool = True) -> Shapley:
    """Exact if `budget` covers all subsets. A long text gets only its most promising pairs."""
    subsets, weights = _subsets(words, budget, np.random.RandomState(seed))
    exact = len(subsets) == 2**words
    gains = game(subsets)
    gains = gains - gains[0]
    values, fit = _regress(subsets, gains, weights)
    if not pairs:
        return Shapley(values, {}, exact, fit)

    ends = np.transpose(np.triu_indices(words, 1))
    if not exact:
        # By how well each follows what the words alone leave unexplained.
        centred = subsets - subsets.mean(axis=1, keepdims=True)
        promise = centred.T * (weights * (gains - subsets @ values)) @ centred
        ends = ends[np.sort(np.argsort(-abs(promise[*ends.T]))[: budget // _SUBSETS_FOR_A_PAIR])]
    terms, fit = _regress(np.hstack([subsets, subsets[:, ends].all(axis=2)]), gains, weights)
    values, together = terms[:words], terms[words:]
    np.add.at(values, ends, together[:, None] / 2)
    return Shapley(
        values, dict(zip(map(tuple, ends.tolist()), together.tolist(), strict=True)), exact, fit
    )


def _subsets(words: int, budget: int, random: np.random.RandomState) -> tuple[Subsets, Floats]:
    """With their weights. The first has no word, and the second all."""
    groups, weights = [np.zeros((1, words), bool), np.ones((1, words), bool)], [0.0, 0.0]
    # Each size goes with its mirror image, whose subsets are the complements of its own.
    shares = {
        size: (2 - (2 * size == words)) / (size * (words - size))
        for size in range(1, words // 2 + 1)
    }
    left = budget - 2
    for size in list(shares):
        total = math.comb(words, size) * (2 - (2 * size == words))
        # Sizes go from the heaviest, so what one cannot use is left for the others.
        fair = total if 2**words <= budget else left * shares[size] / sum(shares.values())
        if total <= fair:
            half = _members(np.array(list(combinations(range(words), size))), words)
        else:
            half = _members(random.rand(max(1, int(fair / 2)), words).argsort()[:, :size], words)
        group = np.unique(np.vstack([half, ~half]), axis=0)
        groups.append(group)
        weights += [shares.pop(size) / len(group)] * len(group)
        left -= len(group)
    return np.vstack(groups), np.array(weights)


def _members(places: NDArray[np.intp], words: int) -> Subsets:
    subsets = np.zeros((len(places), words), bool)
    np.put_along_axis(subsets, places, True, axis=1)
    return subsets


def _regress(terms: Subsets, gains: Floats, weights: Floats) -> tuple[Floats, float | None]:
    """The terms add up to the gain of the whole text, so only their shares of it are fitted."""
    design = terms.astype(float)
    shares = design.mean(axis=1)
    root = np.sqrt(weights)
    centred, rest = design - shares[:, None], gains - shares * gains[1]
    found = np.linalg.lstsq(centred * root[:, None], rest * root, rcond=1e-10)[0]
    found += gains[1] / len(found)
    missed = weights @ (design @ found - gains) ** 2
    spread = weights @ (gains - weights @ gains / (weights.sum() or 1)) ** 2
    return found, float(1 - missed / spread) if spread > 1e-12 else None
