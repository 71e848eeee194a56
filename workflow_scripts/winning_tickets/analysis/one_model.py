"""Bounds on what one fixed model gains over another, where only the rows are a sample.

An export mostly loses rows and seldom gains one. A sample with few losses then also shows little
spread, so bounds that are symmetric about its mean would call it a match too often.
"""

import math
from typing import NamedTuple

from scipy.optimize import brentq
from scipy.special import betaincinv

from winning_tickets.analysis.paired import (
    CONFIDENCE,
    Difference,
    Z,
    by_group,
    compare_estimates,
)
from winning_tickets.tasks import Array, Estimate


class Disagreements(NamedTuple):
    """All that a difference in accuracy depends on."""

    # The rows on which only the other model is right, and those on which only this one is.
    lost: int
    gained: int
    # The rows without a label on which the two differ.
    unknown: int
    rows: int

    def bounds(self) -> Difference:
        """An unknown row counts against the model in the lower bound, and for it in the upper."""
        lost, gained, unknown, rows = self
        return Difference(
            math.nan if unknown else (gained - lost) / rows,
            _lower_bound(lost + unknown, gained, rows),
            -_lower_bound(gained + unknown, lost, rows),
        )

    def right_needed(self, margin: float) -> float:
        """On how many of the unknown rows it must be right to match. NaN if all would not do."""
        lost, gained, unknown, rows = self
        enough = (
            right
            for right in range(unknown + 1)
            if _lower_bound(lost + unknown - right, gained + right, rows) > -margin
        )
        return next(enough, math.nan)


def _lower_bound(lost: int, gained: int, rows: int) -> float:
    """By the score test of Tango (1998), or by Clopper and Pearson's where nothing is gained."""
    if not gained:
        return -float(betaincinv(lost + 1, rows - lost, CONFIDENCE)) if lost < rows else -1.0

    def beyond_chance(difference: float) -> float:
        # The likeliest share of lost rows, if this were the true difference.
        linear = lost + gained - (2 * rows - gained + lost) * difference
        constant = lost * difference * (1 - difference)
        losing = (linear + math.sqrt(max(linear**2 + 8 * rows * constant, 0))) / (4 * rows)
        variance = rows * (2 * losing + difference * (1 - difference))
        return gained - lost - rows * difference - Z * math.sqrt(max(variance, 0))

    return float(brentq(beyond_chance, -1, (gained - lost) / rows - 1e-12))


def skewed_bounds(own: Estimate, other: Estimate, groups: Array | None) -> Difference:
    """For any metric. The side that the gains lean to moves out, by as much as in a score test."""
    difference, lower, upper = compare_estimates([own], [other], groups)
    gains = (own.pseudo_values - other.pseudo_values)[:, None]
    gains = (gains if groups is None else by_group(gains, groups)) - difference
    lean = Z**2 / 2 * (gains**3).sum() / ((gains**2).sum() or 1) / len(gains)
    return Difference(difference, lower + min(lean, 0), upper + max(lean, 0))
