"""The rules by which pruned runs match their parents. docs/method.md has the definitions."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import pandas as pd

from winning_tickets.analysis.paired import Difference, Spread, compare

Verdict = Literal["matches", "worse", "undecided"]
_LEAST_FALL_IN_RECALL = 0.01
_MOST_SEEDS, _FACTORS_ON_ROWS = 10, (1, 1.5, 2, 3, 5, 10)


def verdict(difference: Difference, margin: float, seeds: int, collapsed: bool) -> Verdict:
    """The verdict on a method. A collapse of any seed's run or parent rules out a match."""
    return non_inferiority(difference, margin, can_match=seeds > 1 and not collapsed)


def non_inferiority(difference: Difference, margin: float, can_match: bool) -> Verdict:
    if difference.upper < -margin:
        return "worse"
    return "matches" if can_match and difference.lower > -margin else "undecided"


def rows_to_decide(difference: Difference, margin: float, rows: int, guard: float = 0) -> float:
    """About how many rows would leave the margin outside the bounds, if the difference held.

    The bounds narrow with the root of the rows, and their `guard` against errors that the sample
    lacks narrows with the rows. At the margin itself, no number would do.
    """
    half_width = (difference.upper - difference.lower) / 2
    distance = round(abs(difference.difference + margin), 12)
    if not distance or math.isinf(half_width):
        return math.inf
    # With k times the rows: spread / k + (guard / k)^2 = distance^2.
    spread = half_width**2 - guard**2
    needed = rows * (spread + math.hypot(spread, 2 * distance * guard)) / (2 * distance**2)
    # Rounded up to two digits.
    unit = 10 ** max(0, math.floor(math.log10(needed)) - 1)
    return float((round(needed, 6) // unit + 1) * unit)


def effort_to_decide(spread: Spread, margin: float) -> tuple[int, float] | None:
    """The seeds, and the factor on the rows, that would decide a verdict if the difference held.

    Seeds come first, since they need no new data. None if no practical effort would do.
    """
    for factor in _FACTORS_ON_ROWS:
        for seeds in range(spread.seeds, max(spread.seeds, _MOST_SEEDS) + 1):
            of_rows, guard = spread.of_rows / factor, spread.guard / factor
            more = spread._replace(seeds=seeds, of_rows=of_rows, guard=guard)
            if non_inferiority(more.bounds(), margin, can_match=True) != "undecided":
                return seeds, factor
    return None


def fallen_recalls(runs: Sequence[pd.DataFrame], parents: Sequence[pd.DataFrame]) -> list[str]:
    """Each class that the runs clearly find less often than their parents do, the worst first."""
    falls = {}
    for label, (own, theirs) in by_class(runs, parents):
        if len(own[0]) > 1 and compare(own, theirs).upper < -_LEAST_FALL_IN_RECALL:
            before, after = (pd.concat(side)["right"].mean() for side in (theirs, own))
            falls[f"{label} (from {before:.2f} to {after:.2f})"] = after - before
    return sorted(falls, key=falls.__getitem__)


def by_class(*sides: Sequence[pd.DataFrame]) -> Iterator[tuple[str, list[list[pd.DataFrame]]]]:
    """The `answers` on each class's rows, where `right` says whether that class was found."""
    found = [[_class_tables(seed) for seed in side] for side in sides]
    for label in found[0][0]:
        yield label, [[seed[label] for seed in side] for side in found]


def _class_tables(answers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    if answers["label"].dtype == float:
        return {}
    if isinstance(answers["label"].iloc[0], tuple):
        answers = answers.explode("label").dropna(subset="label").astype({"label": "str"})
        pairs = zip(answers["label"].tolist(), answers["prediction"], strict=True)
        answers["right"] = [int(label in predicted) for label, predicted in pairs]
    return {str(label): rows for label, rows in answers.groupby("label")}


def sparsest_match(verdicts: Sequence[Verdict]) -> int | None:
    """The index of the highest sparsity that matches, with all lower ones matching too.

    A match at a higher sparsity than a failure may be luck, so it is not chosen.
    """
    miss = next((place for place, v in enumerate(verdicts) if v != "matches"), len(verdicts))
    return miss - 1 if miss else None


def is_within_one_sd(accuracies: pd.Series, of_parents: pd.Series) -> bool | None:
    """The looser rule of Chen et al. (2020). One seed has no standard deviation."""
    if len(of_parents) < 2:
        return None
    # Rounded, since equal scores need not have equal means to the last bit.
    return bool(round(accuracies.mean() - of_parents.mean() + of_parents.std(), 12) >= 0)
