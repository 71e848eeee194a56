"""runs.csv: a row for each point of the study."""

from collections.abc import Iterable

import pandas as pd

from winning_tickets.analysis.runs import runs_table
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    return runs_table(dataset, dataset.points)


def printed(table: pd.DataFrame) -> PrintedTable:
    methods = pd.Series(names.series_names(table), table.index)
    first_names = methods.groupby(table["path"]).transform("first")
    is_repeated = table["path"].duplicated()
    notes = zip(is_repeated, first_names, table["collapsed"], strict=True)
    columns: dict[str, Iterable[str]] = {
        "Method": methods,
        "Seed": map(str, table["seed"]),
        "Sparsity": numbers(table["sparsity"], ".1%"),
        "Steps": numbers(table["steps"], ","),
        "Validation": numbers(table["validation_score"]),
        "Test": numbers(table["score"]),
        "Note": [
            ", ".join([f"same run as {names.uncapitalised(first)}"] * again + ["collapsed"] * fell)
            for again, first, fell in notes
        ],
    }
    caption = (
        f"Every run's {names.metric_name(table, with_class=True)}, with the sparsity that was "
        "counted in its trained weights."
    )
    if is_repeated.any():
        caption += (
            f" These {len(table):,} rows are {table['path'].nunique():,} runs: a run that serves "
            "two methods is trained once, and listed under both."
        )
    if table["collapsed"].any():
        caption += f" {names.COLLAPSE_MEANS}."
    return PrintedTable.of(columns, caption, names.headings(table), minor=["Steps"])
