"""What each cleaning is worth: its baselines beside those of the first cleaning."""

import math

import pandas as pd

from winning_tickets.analysis.paired import Difference, answers, compare
from winning_tickets.artifacts.run import Run
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers, points_gained, with_bounds
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import Plot, draw_score_and_gain


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    runs = dataset.analyses.members
    first, metric = next(iter(dataset.cleanings)), dataset.task.metric
    not_compared = dict.fromkeys(Difference._fields, math.nan)

    rows = []
    for (model, cleaning), seed_runs in runs.items():
        is_compared = cleaning != first and (model, first) in runs
        scores = pd.Series(dataset.summary(run)[metric] for run in seed_runs)
        rows.append(
            {"model": model, "cleaning": cleaning}
            | _about(dataset, seed_runs)
            | {"min": scores.min(), "max": scores.max()}
            | (_difference(dataset, seed_runs, runs[model, first]) if is_compared else not_compared)
            | {"metric": metric, "score": scores.mean()}
        )
    return pd.DataFrame(rows)


def _about(dataset: DatasetPlan, runs: list[Run]) -> Json:
    accuracies = pd.Series(dataset.summary(run).get("accuracy", math.nan) for run in runs)
    tokens = dataset.summary(runs[0].tokens)
    return {
        "seeds": len(runs),
        "train_rows": tokens["rows"]["train"],
        "tokens_per_text": tokens["tokens"]["train"] / tokens["rows"]["train"],
        "accuracy": accuracies.mean(),
    }


def _difference(dataset: DatasetPlan, runs: list[Run], others: list[Run]) -> Json:
    own, theirs = ([answers(dataset.folder(r), "test") for r in side] for side in (runs, others))
    return compare(own, theirs, dataset.task_of(runs[0]))._asdict()


def printed(table: pd.DataFrame) -> PrintedTable:
    columns = {
        "Cleaning": map(names.cleaning_name, table["cleaning"]),
        "Training rows": numbers(table["train_rows"], ","),
        "Tokens a text": numbers(table["tokens_per_text"], ".1f"),
        names.metric_heading(table): with_bounds(table[["score", "min", "max"]]),
        "Points gained": points_gained(table),
    }
    return PrintedTable.of(columns, _caption(table), _models(table))


def _models(table: pd.DataFrame) -> pd.Series:
    return table["model"].map(names.model_names(table["model"]))


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    models = list(table.groupby(_models(table) + names.with_data("", table), sort=False))
    labels = table["cleaning"].map(names.cleaning_name)
    layout = sheet.lay_out([sheet.named_rows(str(n), 2, labels[own.index]) for n, own in models])
    for (_, rows), panels in zip(models, layout.panels, strict=True):
        draw_score_and_gain(panels, rows, "Points over the first cleaning")
    return Plot(layout.finish(), table, _caption(table))


def _caption(table: pd.DataFrame) -> str:
    return (
        "The dense models under each cleaning. "
        f"Test {names.metric_name(table)} is {names.seed_range_phrase(table['seeds'])}. "
        "Points are gained over the first cleaning, with the "
        f"{names.interval_phrase(table['seeds'])}."
    )
