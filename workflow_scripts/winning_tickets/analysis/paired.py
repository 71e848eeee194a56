"""The difference in accuracy between two sets of runs that share their seeds and test rows."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from winning_tickets.errors import UserError
from winning_tickets.files import require
from winning_tickets.stages.file_names import PREDICTIONS
from winning_tickets.tasks import SINGLE_LABEL

_CONFIDENCE = 0.95
# Quantiles come from scipy.special, since scipy.stats takes over a second to import.
Z = float(ndtri(_CONFIDENCE))


class Difference(NamedTuple):
    difference: float
    # Each is a one-sided 95% bound.
    lower: float
    upper: float


def answers(run_folder: Path, split: str, *more_splits: str) -> pd.DataFrame:
    """Each row's label, its prediction and whether the run got it right, by the row's id."""
    columns = ["id", "split", "label", "prediction"]
    rows = pd.read_parquet(require(run_folder, PREDICTIONS), columns=columns).set_index("id")
    rows = rows[rows["split"].isin([split, *more_splits])]
    rows.attrs["run"] = str(run_folder)
    right = SINGLE_LABEL.row_scores(rows["label"].to_numpy(), rows["prediction"].to_numpy())
    return rows.drop(columns="split").assign(right=right)


def compare(runs: Sequence[pd.DataFrame], others: Sequence[pd.DataFrame]) -> Difference:
    """How much `runs` gain over `others`. Each has one table of `answers` for each seed."""
    labels = runs[0]["label"].sort_index()
    for table in (*runs, *others):
        if not (labels.index.is_unique and table["label"].sort_index().equals(labels)):
            raise UserError(
                f"{table.attrs.get('run', 'A run')} and {runs[0].attrs.get('run', 'another')} "
                "differ in their rows or labels, so they cannot be compared. Delete the one whose "
                "predictions were changed or were made on other splits, to have it made again."
            )
    gains = [run["right"] - other["right"] for run, other in zip(runs, others, strict=True)]
    return paired_difference(pd.concat(gains, axis="columns").to_numpy(float))


def paired_difference(gains: NDArray[np.float64]) -> Difference:
    """`gains[row, seed]` is 1 where only the one run is right, and -1 where only the other is.

    Both rows and seeds are a sample. With one seed, the bounds are over rows alone.
    """
    rows, seeds = gains.shape
    by_row, by_seed, mean = gains.mean(axis=1), gains.mean(axis=0), float(gains.mean())
    of_seeds = noise = 0.0
    if seeds > 1:
        of_seeds = stdtrit(seeds - 1, _CONFIDENCE) ** 2 * by_seed.var(ddof=1) / seeds
        residuals = gains - by_row[:, None] - by_seed + mean
        noise = (residuals**2).sum() / ((rows - 1) * (seeds - 1))
    of_rows = Z**2 * max(by_row.var(ddof=1) - noise / seeds, 0) / rows
    # 3/n is the rule of three: that two runs agree on a few rows does not prove them equal.
    half_width = math.sqrt(of_seeds + of_rows + (3 / rows) ** 2)
    return Difference(mean, mean - half_width, mean + half_width)
