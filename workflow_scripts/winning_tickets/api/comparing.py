"""The paired test, on tables of predictions and by any metric."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from winning_tickets.analysis.paired import Difference, Scored, compare_scored
from winning_tickets.config.schema import suggest
from winning_tickets.errors import UserError
from winning_tickets.tasks import Array, Estimate, MultiLabel, Regression, SingleLabel, Task

Predictions = pd.DataFrame | Sequence[pd.DataFrame]
# From labels and predictions to a score of which more is better, as in scikit-learn.
Metric = Callable[[Array, Array], Any]

# So many of the rarest kinds of row are tried with another prediction.
_ROWS_TO_CHANGE = 50


def compare(
    runs: Predictions,
    others: Predictions,
    metric: str | Metric | None = None,
    split: str = "test",
    positive_class: str | None = None,
) -> Difference:
    """How much `runs` gain over `others`: the `difference`, with `lower` and `upper` bounds.

    Each side has one table of predictions for each seed, as `Results.series` gives them. The two
    bounds span a 90% interval over rows and seeds, and with one seed over rows alone.

    `metric` is by default the study's. It may be the name of another, or a function of the labels
    and the predictions. A function is called once for each distinct pair of label and prediction.
    The name "f1" needs `positive_class`, unless it is the study's metric.
    """
    sides = [[side] if isinstance(side, pd.DataFrame) else list(side) for side in (runs, others)]
    seeds = [[table.attrs.get("seed") for table in side] for side in sides]
    is_known = None not in seeds[0] + seeds[1]
    if not sides[0] or len(sides[0]) != len(sides[1]):
        raise UserError("Give both sides one table of predictions for each seed.")
    if (
        is_known
        and len(seeds[0]) > 1
        and (seeds[0] != seeds[1] or len(set(seeds[0])) < len(seeds[0]))
    ):
        raise UserError(
            f"The sides have the seeds {seeds[0]} and {seeds[1]}. "
            "Give both the same seeds, each once and in the same order."
        )
    return compare_scored(
        *([_scored(table, metric, split, positive_class) for table in side] for side in sides)
    )


def _scored(
    table: pd.DataFrame, metric: str | Metric | None, split: str, positive: str | None
) -> Scored:
    rows = table[table["split"] == split] if "split" in table else table
    if rows.empty:
        raise UserError(f"A table has no {split} rows. `split` is validation or test.")
    rows = (rows.set_index("id") if "id" in rows else rows).sort_index()
    if callable(metric):
        return Scored(
            rows, _jackknife(metric, rows["label"].to_numpy(), rows["prediction"].to_numpy())
        )
    if rows["label"].dtype.kind in "biu" and rows["prediction"].dtype.kind in "biu":
        # Classes are known by their names.
        rows = rows.astype({"label": "str", "prediction": "str"})
    if rows["prediction"].dtype.kind == "f" and rows["label"].dtype.kind not in "iuf":
        raise UserError(
            "The predictions are numbers, and the labels are not. Give `metric` a function."
        )
    labels, predictions = rows["label"].to_numpy(), rows["prediction"].to_numpy()
    task = table.attrs.get("task") or _task_of(rows)
    if metric and metric not in task.metrics:
        raise UserError(f"{metric} is no metric of this task. {suggest(metric, task.metrics)}")
    if metric == "f1" and task.metric != "f1" and positive is None:
        raise UserError(f"Say whose F1 is meant, as in positive_class={task.classes[-1]!r}.")
    chosen = task.chosen_positive if positive is None else str(positive)
    task = replace(task, metric=metric or task.metric, chosen_positive=chosen)
    return Scored.of(rows.assign(right=(labels == predictions).astype(int)), task)


def _task_of(rows: pd.DataFrame) -> Task:
    """For a table that does not come from `Results`."""
    if rows["label"].dtype.kind == "f" or rows["prediction"].dtype.kind == "f":
        return Regression(Regression.metrics[0])
    kind = MultiLabel if isinstance(rows["label"].iloc[0], tuple) else SingleLabel
    classes = pd.concat([rows["label"], rows["prediction"]]).explode().dropna()
    return kind(kind.metrics[0]).with_classes(sorted(classes.unique()))


def _jackknife(metric: Metric, labels: Array, predictions: Array) -> Estimate:
    def score_of(*pair: Array) -> float:
        if not math.isfinite(score := float(metric(*pair))):
            raise UserError("The metric is not finite on these rows, or once a row is left out.")
        return score

    # Rows with the same label and prediction have the same influence.
    kinds = pd.factorize(pd.Series(zip(labels, predictions, strict=True)))[0]
    _, first_rows, counts = np.unique(kinds, return_index=True, return_counts=True)
    score, rows = score_of(labels, predictions), len(labels)
    without = [score_of(np.delete(labels, row), np.delete(predictions, row)) for row in first_rows]
    influences = (score - np.array(without)[kinds]) * (rows - 1) / rows

    # A model that is always right moves no score when a row is left out. One miss would.
    unseen = 0.0
    for row in first_rows[np.argsort(counts, kind="stable")[:_ROWS_TO_CHANGE]]:
        for other in (min(predictions), max(predictions)):
            changed = predictions.copy()
            changed[row] = other
            unseen = max(unseen, abs(score_of(labels, changed) - score))
    return Estimate.of_influences(score, influences, unseen)
