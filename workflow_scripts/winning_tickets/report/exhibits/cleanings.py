"""What each cleaning is worth: its baselines beside those of the first cleaning."""

import math

import pandas as pd

from winning_tickets.analysis.paired import Difference, answers, compare
from winning_tickets.files import Json
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers, points_gained, with_bounds
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import Plot, draw_accuracy_and_gain
from winning_tickets.stages.run import Run
from winning_tickets.study.plan import Study


def tabulate(study: Study) -> pd.DataFrame:
    runs = study.analyses.members
    first = next(iter(study.cleanings))
    not_compared = dict.fromkeys(Difference._fields, math.nan)

    rows = []
    for (model, cleaning), seed_runs in runs.items():
        row = {"model": model, "cleaning": cleaning} | _scores(study, seed_runs)
        if cleaning != first and (model, first) in runs:
            rows.append(row | _difference(study, seed_runs, runs[model, first]))
        else:
            rows.append(row | not_compared)
    return pd.DataFrame(rows)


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


def printed(table: pd.DataFrame) -> PrintedTable:
    columns = {
        "Cleaning": map(names.cleaning_name, table["cleaning"]),
        "Training rows": numbers(table["train_rows"], ","),
        "Tokens a text": numbers(table["tokens_per_text"], ".1f"),
        "Accuracy": with_bounds(table[["accuracy", "min", "max"]]),
        "Points gained": points_gained(table),
    }
    return PrintedTable.of(
        columns, _caption(table), table["model"].map(names.model_names(table["model"]))
    )


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    models = dict(
        iter(table.groupby(table["model"].map(names.model_names(table["model"])), sort=False))
    )
    layout = sheet.lay_out(
        [
            sheet.named_rows(str(name), 2, map(names.cleaning_name, rows["cleaning"]))
            for name, rows in models.items()
        ]
    )
    for rows, panels in zip(models.values(), layout.panels, strict=True):
        draw_accuracy_and_gain(panels, rows, "Points over the first cleaning")
    return Plot(layout.finish(), table, _caption(table))


def _caption(table: pd.DataFrame) -> str:
    return (
        "The dense models under each cleaning. "
        f"Test accuracy is {names.seed_range_phrase(table['seeds'])}. "
        "Points are gained over the first cleaning, with the "
        f"{names.interval_phrase(table['seeds'])}."
    )
