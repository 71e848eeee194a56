"""runs.csv: a row for each point of the study."""

import pandas as pd

from winning_tickets.analysis.runs import runs_table
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.study.plan import Study


def tabulate(study: Study) -> pd.DataFrame:
    return runs_table(study, study.points)


def printed(table: pd.DataFrame) -> PrintedTable:
    columns = {
        "Method": names.series_names(table),
        "Seed": map(str, table["seed"]),
        "Sparsity": numbers(table["sparsity"], ".1%"),
        "Steps": numbers(table["steps"], ","),
        "Validation": numbers(table["validation_score"]),
        "Test": numbers(table["score"]),
        "Note": ["collapsed" if collapsed else "" for collapsed in table["collapsed"]],
    }
    caption = (
        f"Every run's {names.metric_name(table, with_class=True)}, with the sparsity that was "
        "counted in its trained weights."
    )
    if table["collapsed"].any():
        caption += f" {names.COLLAPSE_MEANS}."
    return PrintedTable.of(columns, caption, names.headings(table))
