"""Whether a model has collapsed, by its confusion matrix (true class by row)."""

import math
from collections.abc import Sequence
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.95)


def has_collapsed(confusion: Sequence[Sequence[int]]) -> bool:
    """Whether its predictions fit the labels no better than the same predictions shuffled.

    This is the one-sided test of Cohen's kappa at 5%. Unlike accuracy, kappa is zero for a model
    that always names one class, however common that class is.
    """
    rows = sum(map(sum, confusion))
    true = [sum(row) / rows for row in confusion]
    predicted = [sum(column) / rows for column in zip(*confusion, strict=True)]
    shares = list(zip(true, predicted, strict=True))
    by_chance = sum(t * p for t, p in shares)
    variance = (by_chance + by_chance**2 - sum(t * p * (t + p) for t, p in shares)) / rows
    accuracy = sum(row[place] for place, row in enumerate(confusion)) / rows
    # Rounded, since a constant model has zero on both sides, but not to the last bit.
    return round(accuracy - by_chance, 9) <= _Z * math.sqrt(max(variance, 0))
