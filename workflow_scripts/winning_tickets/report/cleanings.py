"""What each cleaning is worth: its baselines beside those of the first cleaning."""

import math
import textwrap

import pandas as pd
from matplotlib.figure import Figure

from winning_tickets.analysis.paired import Difference, answers, compare
from winning_tickets.files import Json
from winning_tickets.report.style import WIDTH, draw_intervals, mark_zero
from winning_tickets.study.plan import Study
from winning_tickets.study.stages import Run


def cleanings_table(study: Study) -> pd.DataFrame:
    runs = study.analyses.members
    first = next(iter(study.cleanings))
    none = dict.fromkeys(Difference._fields, math.nan)
    return pd.DataFrame(
        {"model": model, "cleaning": cleaning}
        | _scores(study, own)
        | (none if cleaning == first else _difference(study, own, runs[model, first]))
        for (model, cleaning), own in runs.items()
    )


def _scores(study: Study, runs: list[Run]) -> Json:
    accuracies = pd.Series(study.summary(run)["accuracy"] for run in runs)
    tokens = study.summary(runs[0].tokens)
    return {
        "seeds": len(runs),
        "train_rows": tokens["rows"]["train"],
        "tokens_per_text": tokens["tokens"]["train"] / tokens["rows"]["train"],
        "accuracy": accuracies.mean(),
        "min": accuracies.min(),
        "max": accuracies.max(),
    }


def _difference(study: Study, runs: list[Run], others: list[Run]) -> Json:
    sides = ([answers(study.folder(run), "test") for run in side] for side in (runs, others))
    return compare(*sides)._asdict()


def cleanings_figure(table: pd.DataFrame) -> Figure:
    """A row of panels for each model: accuracy, and the difference from the first cleaning."""
    models = table.groupby("model", sort=False)
    height = len(models) * (0.4 + 0.3 * table["cleaning"].nunique())
    figure = Figure(figsize=(WIDTH, 0.7 + height), layout="constrained")
    grid = figure.subplots(len(models), 2, sharex="col", sharey=True, squeeze=False)
    for (model, rows), (left, right) in zip(models, grid, strict=True):
        draw_intervals(left, rows["cleaning"], rows[["min", "accuracy", "max"]])
        draw_intervals(right, rows["cleaning"], 100 * rows[["lower", "difference", "upper"]])
        mark_zero(right)
        left.set_title(textwrap.fill(str(model), 45), loc="left")

    first, seeds = table["cleaning"].iloc[0], table["seeds"].iloc[0]
    spread = f"mean, minimum and maximum of {seeds} seeds" if seeds > 1 else "one seed"
    over = "rows and seeds" if seeds > 1 else "rows"
    left.set_xlabel(f"Test accuracy\n({spread})")
    right.set_xlabel(f"Points gained over {first}\n(90% interval over {over})")
    return figure
