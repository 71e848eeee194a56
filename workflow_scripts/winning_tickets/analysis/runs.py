"""The scores of finished runs as a table, with a row for each point."""

from collections.abc import Iterable

import pandas as pd

from winning_tickets.confusion import has_collapsed
from winning_tickets.files import Json
from winning_tickets.study.plan import Study
from winning_tickets.study.series import Point

_METRICS = ("sparsity", "parameters_left", "accuracy", "tpr", "tnr", "macro_f1", "mcc", "loss")
_EFFORT = ("train_rows", "steps", "epochs", "best_epoch")
# Runs that differ in these are not strictly comparable.
ENVIRONMENT = ("device", "precision", "torch", "transformers", "model_commit")


def runs_table(study: Study, points: Iterable[Point]) -> pd.DataFrame:
    rows = pd.DataFrame([_row(point, study.summary(point.run)) for point in points])
    return rows.astype({"tpr": float, "tnr": float, "rewind": float})


def _row(point: Point, metrics: Json) -> Json:
    on_validation = has_collapsed(metrics["validation"]["confusion"])
    return {
        "model": point.model,
        "cleaning": point.cleaning,
        "seed": point.run.seed,
        **point.key,
        **{name: metrics.get(name) for name in _METRICS},
        "validation_accuracy": metrics["validation"]["accuracy"],
        **{name: metrics[name] for name in _EFFORT},
        **{name: metrics["environment"][name] for name in ENVIRONMENT},
        "path": point.run.folder,
        "parent": point.parent and point.parent.folder,
        "collapsed": on_validation or has_collapsed(metrics["confusion"]),
        # Choices are made by this column, so that the test rows have no say in them.
        "validation_collapsed": on_validation,
    }
