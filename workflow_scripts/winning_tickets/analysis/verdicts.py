"""Whether pruned runs match their parents. docs/method.md has the definitions."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from winning_tickets.analysis.paired import Difference, compare

Verdict = Literal["matches", "worse", "undecided"]


def verdict(difference: Difference, margin: float, seeds: int, parent_collapsed: bool) -> Verdict:
    if difference.upper < -margin:
        return "worse"
    can_match = seeds > 1 and not parent_collapsed
    return "matches" if can_match and difference.lower > -margin else "undecided"


def has_collapsed(parent: pd.DataFrame) -> bool:
    """Whether its `answers` beat naming the most common class by no more than luck would."""
    majority = parent["label"] == parent["label"].mode()[0]
    return compare([parent], [parent.assign(right=majority.astype(int))]).lower <= 0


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
