"""runs.csv: a row for each point of the study."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from winning_tickets.files import Json
from winning_tickets.study.plan import Study
from winning_tickets.study.point import Point

_METRICS = ("sparsity", "parameters_left", "accuracy", "tpr", "tnr", "macro_f1", "mcc", "loss")
_EFFORT = ("train_rows", "steps", "epochs", "best_epoch")
# Runs that differ in these are not strictly comparable.
ENVIRONMENT = ("device", "precision", "torch", "transformers", "model_commit")


def runs_table(study: Study) -> pd.DataFrame:
    rows = pd.DataFrame([_row(point, study.summary(point.run)) for point in study.points])
    return rows.astype({"tpr": float, "tnr": float, "rewind": float})


def by_series(table: pd.DataFrame, *more: str) -> Iterator[tuple[tuple[Any, ...], pd.DataFrame]]:
    """A group for each method and rewind, and each value of `more`, in the table's order."""
    keys = [table[column] for column in ("model", "cleaning", "method", "rewind", *more)]
    return iter(table.groupby(keys, sort=False, dropna=False))


def compared(runs: pd.DataFrame) -> pd.DataFrame:
    """Those that are judged against a parent."""
    return runs[runs["parent"].notna() & (runs["method"] != "rewind_point")]


def _row(point: Point, metrics: Json) -> Json:
    run = point.run
    return {
        "model": point.model,
        "cleaning": point.cleaning,
        "seed": run.seed,
        "method": point.method,
        "rewind": point.rewind,
        "target_sparsity": run.sparsity,
        **{name: metrics.get(name) for name in _METRICS},
        "validation_accuracy": metrics["validation"]["accuracy"],
        **{name: metrics[name] for name in _EFFORT},
        **{name: metrics["environment"][name] for name in ENVIRONMENT},
        "path": run.folder,
        "parent": None if run.kind == "dense" else run.parent.folder,
    }
