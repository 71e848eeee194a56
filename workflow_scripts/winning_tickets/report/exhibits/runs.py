"""runs.csv: a row for each point of the study."""

import pandas as pd

from winning_tickets.analysis.runs import runs_table
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import Columns, PrintedTable, numbers


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    return runs_table(dataset, dataset.points)


def printed(table: pd.DataFrame) -> PrintedTable:
    methods = pd.Series(names.series_names(table), table.index)
    first_names = methods.groupby(table["path"]).transform("first")
    is_repeated = table["path"].duplicated()
    is_off = (table["sparsity"] - table["target_sparsity"]).abs() > 0.005
    notes = [
        ("same run as " + first_names.map(names.uncapitalised)).where(is_repeated),
        table["sparsity"].map("{:.1%} counted".format).where(is_off),
        table["collapsed"].map({True: "collapsed"}),
    ]
    columns: Columns = {
        "Method": methods,
        "Seed": map(str, table["seed"]),
        "Sparsity": map(names.percent, table["target_sparsity"]),
        "Own steps": numbers(table["steps"], ","),
        "Validation": numbers(table["validation_score"]),
        "Test": numbers(table["score"]),
        "Note": [", ".join(filter(pd.notna, row)) for row in zip(*notes, strict=True)],
    }
    caption = f"Every run's {names.metric_name(table, with_class=True)}."
    if is_off.any():
        caption += (
            " A cut removes whole heads, so the sparsity that is counted may exceed its target."
        )
    if is_repeated.any():
        caption += (
            f" These {len(table):,} rows are {table['path'].nunique():,} runs: a run that serves "
            "two methods is trained once, and listed under both."
        )
    if table["collapsed"].any():
        caption += f" {names.COLLAPSE_MEANS}."
    return PrintedTable.of(columns, caption, names.headings(table), minor=["Own steps"])
