"""Whether pruned runs match their parents. docs/method.md has the definitions."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from winning_tickets.analysis.paired import Difference, compare

Verdict = Literal["matches", "worse", "undecided"]
_LEAST_FALL_IN_RECALL = 0.01


def verdict(difference: Difference, margin: float, seeds: int, collapsed: bool) -> Verdict:
    """`collapsed` is of any of the runs or their parents."""
    if difference.upper < -margin:
        return "worse"
    can_match = seeds > 1 and not collapsed
    return "matches" if can_match and difference.lower > -margin else "undecided"


def fallen_recalls(runs: Sequence[pd.DataFrame], parents: Sequence[pd.DataFrame]) -> list[str]:
    """Each class that the runs clearly find less often than their parents do, the worst first."""
    falls = {}
    for label, rows in parents[0].groupby("label"):
        own, theirs = ([seed.loc[rows.index] for seed in side] for side in (runs, parents))
        if len(rows) > 1 and compare(own, theirs).upper < -_LEAST_FALL_IN_RECALL:
            before, after = (pd.concat(side)["right"].mean() for side in (theirs, own))
            falls[f"{label} (from {before:.2f} to {after:.2f})"] = after - before
    return sorted(falls, key=falls.__getitem__)


def sparsest_match(verdicts: Sequence[Verdict]) -> int | None:
    """Its place among verdicts of rising sparsity. A match above a miss may be luck."""
    miss = next((place for place, v in enumerate(verdicts) if v != "matches"), len(verdicts))
    return miss - 1 if miss else None


def is_within_one_sd(accuracies: pd.Series, of_parents: pd.Series) -> bool | None:
    """The looser rule of Chen et al. (2020). One seed has no standard deviation."""
    if len(of_parents) < 2:
        return None
    # Rounded, since equal accuracies need not have equal means to the last bit.
    return bool(round(accuracies.mean() - of_parents.mean() + of_parents.std(), 12) >= 0)
