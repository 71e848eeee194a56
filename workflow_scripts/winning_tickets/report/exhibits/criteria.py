"""The criteria, compared with each other pair by pair."""

import pandas as pd

from winning_tickets.analysis.comparisons import compare_criteria
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import Columns, PrintedTable, points_gained

_IS_WITHIN = {"matches": "yes", "worse": "no", "undecided": "undecided"}


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    return pd.DataFrame(compare_criteria(dataset))


def printed(table: pd.DataFrame) -> PrintedTable:
    if table.empty:
        return PrintedTable.of({"Criterion": []}, "No two criteria have finished at one seed yet.")
    columns: Columns = {
        "Criterion": list(map(names.criterion_name, table["criterion"])),
        "Against": list(map(names.criterion_name, table["other_criterion"])),
        "Points gained": points_gained(table),
        "Better": list(map(names.criterion_name, table["winner"].fillna("neither is shown to be"))),
        "Within the margin": table["verdict"].map(_IS_WITHIN),
    }
    points = names.point_names(table.assign(criterion=None))
    headings = (f"{one}: {point}" for one, point in zip(names.headings(table), points, strict=True))
    caption = (
        f"Each pair of criteria by their test {names.metric_name(table)}, over "
        f"{names.counted(table['seeds'], 'seed')}. Points are gained over the second, with the "
        f"{names.interval_phrase(table['seeds'])}. One is named as better if that interval "
        "excludes zero. The first is within the margin if it is shown to lose less than "
        f"{names.margin_phrase(table)}. The intervals are not corrected for the number of pairs."
    )
    return PrintedTable.of(columns, caption, headings, minor=["Within the margin"])
