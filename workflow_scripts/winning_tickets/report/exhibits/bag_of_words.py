"""The bag of words, which asks whether the task needs a transformer at all."""

import math

import pandas as pd

from winning_tickets.analysis.paired import Scored, answers
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import Columns, PrintedTable, numbers

_STORED = ("score", "milliseconds", "megabytes", "validation_score", "train_rows")


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    return pd.DataFrame(
        {"cleaning": cleaning, "metric": dataset.task.metric}
        | {name: dataset.summary(bag)[name] for name in _STORED}
        for cleaning, bag in dataset.analyses.bags_of_words.items()
    )


def printed(table: pd.DataFrame) -> PrintedTable:
    columns: Columns = {
        "Model": names.member_names(table.assign(model=names.BAG_OF_WORDS)),
        "Training rows": numbers(table["train_rows"], ","),
        "Validation": numbers(table["validation_score"]),
        names.metric_heading(table): numbers(table["score"]),
        "ms": map(names.two_digits, table["milliseconds"]),
        "MB": map(names.three_digits, table["megabytes"]),
    }
    caption = (
        f"{names.BAG_OF_WORDS_MEANS} It is scored on the test rows, and timed on single texts in "
        "scikit-learn, on one thread."
    )
    return PrintedTable.of(columns, caption, minor=["Training rows"])


def scores_beside(dataset: DatasetPlan, table: pd.DataFrame, *splits: str) -> pd.Series:
    """For each row of another table, the score under its cleaning. NaN where there is none."""
    scores = dict.fromkeys(table["cleaning"], math.nan)
    for cleaning, bag in dataset.analyses.bags_of_words.items():
        if cleaning in scores and dataset.has(bag):
            task = bag.task.with_classes(dataset.summary(bag)["classes"])
            scores[cleaning] = Scored.of(answers(dataset.folder(bag), *splits), task).estimate.score
    return table["cleaning"].map(scores).astype(float)
