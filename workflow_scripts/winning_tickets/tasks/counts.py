"""The metrics of classification, as formulas over three counts for each class.

A formula takes many sets of counts at once, so the jackknife can leave out every row in turn.
scikit-learn has no such form. It computes the stored scores, and tests hold these to it.
"""

from collections.abc import Callable

import numpy as np

from winning_tickets.tasks.task import Array

# (3, ..., classes): the rows that are rightly given a class, that have it, and that are given it.
Counts = Array
Formula = Callable[[Counts], Array]


def counts_by_row(labels: Array, predictions: Array) -> Counts:
    """From two (rows, classes) matrices of booleans."""
    return np.array([labels & predictions, labels, predictions], np.int8)


def f1_by_class(counts: Counts) -> Array:
    hits, true, predicted = counts
    return _ratio(2 * hits, true + predicted)


def macro_f1(counts: Counts) -> Array:
    """Over the classes that occur among the labels or the predictions."""
    _, true, predicted = counts
    return _ratio(f1_by_class(counts).sum(-1), (true + predicted > 0).sum(-1))


def micro_f1(counts: Counts) -> Array:
    return f1_by_class(counts.sum(-1))


def balanced_accuracy(counts: Counts) -> Array:
    hits, true, _ = counts
    return _ratio(_ratio(hits, true).sum(-1), (true > 0).sum(-1))


def mcc(counts: Counts) -> Array:
    """Matthews' correlation, in Gorodkin's form for any number of classes."""
    hits, true, predicted = counts
    rows = true.sum(-1)
    covariance = hits.sum(-1) * rows - (true * predicted).sum(-1)
    variances = (rows**2 - (true**2).sum(-1)) * (rows**2 - (predicted**2).sum(-1))
    return _ratio(covariance, np.sqrt(np.maximum(variances, 0)))


def _ratio(part: Array, whole: Array) -> Array:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), 0.0)
