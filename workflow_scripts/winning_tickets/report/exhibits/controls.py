"""Each pruned model beside its controls, pair by pair."""

import pandas as pd

from winning_tickets.analysis.comparisons import compare_controls
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import method_named
from winning_tickets.report import names
from winning_tickets.report.printed import Columns, PrintedTable, points_gained


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    return pd.DataFrame(compare_controls(dataset))


def printed(table: pd.DataFrame) -> PrintedTable:
    if table.empty:
        return PrintedTable.of({"Model": []}, "No control has finished beside its model.")
    columns: Columns = {
        "Model": names.point_names(table),
        "Control": [method_named(name).label for name in table["control"]],
        "Points gained": points_gained(table),
        "Clearly": table["lead"].replace("", "neither"),
    }
    caption = (
        f"Test {names.metric_name(table)} over each control of the same sparsity, with the "
        f"{names.interval_phrase(table['seeds'])}. A lead is clear if that excludes zero, with "
        "two seeds or more."
    )
    return PrintedTable.of(columns, caption, names.headings(table))
