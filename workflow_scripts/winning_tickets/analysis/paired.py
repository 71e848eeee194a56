"""The difference in the metric between two sets of runs that share their seeds and test rows."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from winning_tickets.artifacts.file_names import PREDICTIONS
from winning_tickets.data.split_files import read_table
from winning_tickets.errors import UserError
from winning_tickets.files import require
from winning_tickets.tasks import SINGLE_LABEL, Array, Estimate, Task

CONFIDENCE = 0.95
# Quantiles come from scipy.special, since scipy.stats takes over a second to import.
Z = float(ndtri(CONFIDENCE))


class Difference(NamedTuple):
    difference: float
    # Each is a one-sided 95% bound.
    lower: float
    upper: float


class Scored(NamedTuple):
    """A run's `answers` in the order of their ids, and its score on them."""

    answers: pd.DataFrame
    estimate: Estimate

    @classmethod
    def of(cls, answers: pd.DataFrame, task: Task) -> "Scored":
        rows = answers.sort_index()
        if task.metric == "accuracy":
            return cls(rows, Estimate.of_accuracy(rows["right"].to_numpy()))
        return cls(rows, task.estimate(task.encode(rows["label"]), task.encode(rows["prediction"])))


def answers(run_folder: Path, split: str, *more_splits: str) -> pd.DataFrame:
    """Each row's label, its prediction and whether the two are equal, by the row's id."""
    path = require(run_folder, PREDICTIONS)
    rows = read_table(path, [name for name in pq.read_schema(path).names if name != "logits"])
    rows = rows[rows["split"].isin([split, *more_splits])].set_index("id").drop(columns="split")
    rows.attrs["run"] = str(run_folder)
    return rows.assign(
        right=(rows["label"].to_numpy() == rows["prediction"].to_numpy()).astype(int)
    )


def compare(
    runs: Sequence[pd.DataFrame], others: Sequence[pd.DataFrame], task: Task = SINGLE_LABEL
) -> Difference:
    """How much `runs` gain over `others`. Each has one table of `answers` for each seed."""
    return compare_scored(*([Scored.of(table, task) for table in side] for side in (runs, others)))


def compare_scored(runs: Sequence[Scored], others: Sequence[Scored]) -> Difference:
    first = runs[0].answers
    for table, _ in (*runs, *others):
        if not (first.index.is_unique and table["label"].equals(first["label"])):
            raise UserError(
                f"{table.attrs.get('run', 'A run')} and {first.attrs.get('run', 'another')} "
                "differ in their rows or labels, so they cannot be compared. Delete the one whose "
                "predictions were changed or were made on other splits, to have it made again."
            )
    estimates, of_others = ([scored.estimate for scored in side] for side in (runs, others))
    return compare_estimates(estimates, of_others, groups_in(first))


def groups_in(rows: pd.DataFrame) -> Array | None:
    return rows["group"].to_numpy() if "group" in rows else None


def compare_estimates(
    runs: Sequence[Estimate], others: Sequence[Estimate], groups: Array | None = None
) -> Difference:
    return spread_between(runs, others, groups).bounds()


class Spread(NamedTuple):
    """A mean difference, and what makes it uncertain."""

    mean: float
    seeds: int
    # The variance between the seeds' differences.
    of_seeds: float
    # The rows' part of the squared half-width.
    of_rows: float
    # The rule of three: an error that the sample happens to lack may be worth three of its rows.
    guard: float

    def bounds(self) -> Difference:
        t = stdtrit(self.seeds - 1, CONFIDENCE) if self.seeds > 1 else 0
        half_width = math.sqrt(t**2 * self.of_seeds / self.seeds + self.of_rows + self.guard**2)
        return Difference(self.mean, self.mean - half_width, self.mean + half_width)


def spread_between(
    runs: Sequence[Estimate], others: Sequence[Estimate], groups: Array | None
) -> Spread:
    """Rows and seeds are both a sample. With one seed, the bounds are over rows alone."""
    pairs = zip(runs, others, strict=True)
    # (rows, seeds). For accuracy: 1 where only the run is right, and -1 where only the other is.
    gains = np.column_stack([run.pseudo_values - other.pseudo_values for run, other in pairs])
    influence = max(estimate.largest_influence for estimate in (*runs, *others))
    mean, quantile = float(gains.mean()), Z
    if groups is not None:
        # The rows of one group err together, so it is the groups that are the sample.
        of_groups = by_group(gains, groups)
        gains, influence = of_groups, influence * len(gains) / len(of_groups)
        quantile = stdtrit(len(gains) - 1, CONFIDENCE)
    rows, seeds = gains.shape
    if rows < 2:
        return Spread(mean, seeds, 0, math.inf, 0)
    by_row, by_seed = gains.mean(axis=1), gains.mean(axis=0)
    of_seeds = noise = 0.0
    if seeds > 1:
        of_seeds = by_seed.var(ddof=1)
        residuals = gains - by_row[:, None] - by_seed + mean
        noise = (residuals**2).sum() / ((rows - 1) * (seeds - 1))
    of_rows = quantile**2 * max(by_row.var(ddof=1) - noise / seeds, 0) / rows
    return Spread(mean, seeds, of_seeds, of_rows, 3 * influence)


def by_group(gains: NDArray[np.float64], groups: Array) -> NDArray[np.float64]:
    """Each group's pseudo-values. A group weighs by its rows, and each seed keeps its mean."""
    means = gains.mean(axis=0)
    sums = pd.DataFrame(gains - means).groupby(groups).sum().to_numpy()
    return np.asarray(means + sums * len(sums) / len(gains))
