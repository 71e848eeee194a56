"""Detecting a collapsed model from its confusion matrix, whose rows are the true classes."""

import math
from collections.abc import Sequence
from statistics import NormalDist

_CRITICAL_Z = NormalDist().inv_cdf(0.95)


def has_collapsed(confusion: Sequence[Sequence[int]]) -> bool:
    """Whether a model's predictions fit the labels no better than the same predictions shuffled.

    This is the one-sided test of Cohen's kappa at 5%. Unlike accuracy, kappa is zero for a model
    that always predicts one class, however common that class is.
    """
    total = sum(map(sum, confusion))
    true = [sum(row) / total for row in confusion]
    predicted = [sum(column) / total for column in zip(*confusion, strict=True)]
    marginals = list(zip(true, predicted, strict=True))
    chance = sum(t * p for t, p in marginals)
    variance = (chance + chance**2 - sum(t * p * (t + p) for t, p in marginals)) / total
    accuracy = sum(row[index] for index, row in enumerate(confusion)) / total
    # For a constant model both sides are zero, so floating-point error must be rounded away.
    return round(accuracy - chance, 9) <= _CRITICAL_Z * math.sqrt(max(variance, 0))
