"""Detecting a collapsed model from its confusion matrix, whose rows are the true classes."""

import math
from collections.abc import Sequence
from statistics import NormalDist

CRITICAL_Z = NormalDist().inv_cdf(0.95)
Confusion = Sequence[Sequence[int]]


def has_collapsed(confusion: Confusion, *more: Confusion) -> bool:
    """Whether a model's predictions fit the labels no better than the same predictions shuffled.

    This is the one-sided test of Cohen's kappa at 5%. Unlike accuracy, kappa is zero for a model
    that always predicts one class, however common that class is. With several labels a text, each
    class has a matrix of its own, and the test takes their sum.
    """
    gains, variances = zip(*map(_gain_over_chance, (confusion, *more)), strict=True)
    # For a constant model both sides are zero, so floating-point error must be rounded away.
    return bool(round(sum(gains), 9) <= CRITICAL_Z * math.sqrt(max(sum(variances), 0)))


def _gain_over_chance(confusion: Confusion) -> tuple[float, float]:
    """The accuracy beyond that of shuffled predictions, and its variance under shuffling."""
    total = sum(map(sum, confusion))
    true = [sum(row) / total for row in confusion]
    predicted = [sum(column) / total for column in zip(*confusion, strict=True)]
    marginals = list(zip(true, predicted, strict=True))
    chance = sum(t * p for t, p in marginals)
    variance = (chance + chance**2 - sum(t * p * (t + p) for t, p in marginals)) / total
    accuracy = sum(row[index] for index, row in enumerate(confusion)) / total
    return accuracy - chance, variance
