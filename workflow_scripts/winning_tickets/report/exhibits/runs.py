"""runs.csv: a row for each point of the study."""

import pandas as pd

from winning_tickets.confusion import has_collapsed
from winning_tickets.files import Json
from winning_tickets.report import names
from winning_tickets.report.printed import Printed, numbers
from winning_tickets.study.plan import Study
from winning_tickets.study.point import Point

_METRICS = ("sparsity", "parameters_left", "accuracy", "tpr", "tnr", "macro_f1", "mcc", "loss")
_EFFORT = ("train_rows", "steps", "epochs", "best_epoch")
# Runs that differ in these are not strictly comparable.
ENVIRONMENT = ("device", "precision", "torch", "transformers", "model_commit")


def tabulate(study: Study) -> pd.DataFrame:
    return table_of(study, study.points)


def table_of(study: Study, points: list[Point]) -> pd.DataFrame:
    rows = pd.DataFrame([_row(point, study.summary(point.run)) for point in points])
    return rows.astype({"tpr": float, "tnr": float, "rewind": float})


def printed(table: pd.DataFrame) -> Printed:
    columns = {
        "Method": names.series_names(table),
        "Seed": map(str, table["seed"]),
        "Sparsity": numbers(table["sparsity"], ".1%"),
        "Steps": numbers(table["steps"], ","),
        "Validation": numbers(table["validation_accuracy"]),
        "Test": numbers(table["accuracy"]),
        "Note": ["collapsed" if collapsed else "" for collapsed in table["collapsed"]],
    }
    caption = "Every run's accuracy, with the sparsity that was counted in its trained weights."
    if table["collapsed"].any():
        caption += f" {names.COLLAPSE_MEANS}."
    return Printed.of(columns, caption, names.headings(table))


def _row(point: Point, metrics: Json) -> Json:
    run, on_validation = point.run, has_collapsed(metrics["validation"]["confusion"])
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
        # The test rows have no say in what the validation rows choose.
        "collapsed": on_validation or has_collapsed(metrics["confusion"]),
        "validation_collapsed": on_validation,
    }
