"""The scores of finished runs as a table, with a row for each point."""

import math
from collections.abc import Iterable

import pandas as pd

from winning_tickets.analysis.cost import flops, total_steps
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import Point
from winning_tickets.tasks import Task

_SCORES = ("accuracy", "tpr", "tnr", "macro_f1", "mcc", "loss")
_EFFORT = ("train_rows", "steps", "epochs", "best_epoch")
# Runs that differ in these are not strictly comparable.
ENVIRONMENT = ("device", "precision", "torch", "transformers", "model_commit")


def runs_table(dataset: DatasetPlan, points: Iterable[Point]) -> pd.DataFrame:
    rows = pd.DataFrame(
        _row(point, dataset.summary(point.run), dataset.task)
        | {"flops": flops(dataset, point.run), "total_steps": total_steps(dataset, point.run)}
        for point in points
    ).astype({"flops": "Int64", "total_steps": "Int64"})
    # A score that the task does not have is missing.
    return rows.astype(dict.fromkeys([*_SCORES, "validation_accuracy", "rewind"], float))


def _row(point: Point, metrics: Json, task: Task) -> Json:
    on_validation = task.has_collapsed(metrics["validation"])
    return {
        "model": point.model,
        "cleaning": point.cleaning,
        "seed": point.run.seed,
        **point.key,
        **{name: metrics.get(name) for name in ("sparsity", "parameters_left", *_SCORES)},
        "validation_accuracy": metrics["validation"].get("accuracy"),
        **{name: metrics[name] for name in _EFFORT},
        **{name: metrics["environment"][name] for name in ENVIRONMENT},
        "path": point.run.folder,
        "parent": point.parent and point.parent.folder,
        "collapsed": on_validation or task.has_collapsed(metrics),
        # Choices are made by this column, so that the test rows have no say in them.
        "validation_collapsed": on_validation,
        "metric": task.metric,
        "score": metrics.get(task.metric, math.nan),
        "validation_score": metrics["validation"].get(task.metric, math.nan),
        "positive_class": metrics.get("positive_class"),
    }
