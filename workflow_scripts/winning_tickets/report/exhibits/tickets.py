"""tickets.csv: a verdict for each method and sparsity."""

import pandas as pd

from winning_tickets.analysis.judging import judge
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers, points_gained
from winning_tickets.study.plan import Study


def tabulate(study: Study, verdicts: pd.DataFrame | None = None) -> pd.DataFrame:
    return judge(study) if verdicts is None else verdicts


def printed(table: pd.DataFrame) -> PrintedTable:
    parents = zip(names.headings(table), numbers(table["parent_score"]), strict=True)
    verdicts = zip(table["verdict"], table["sparsest_match"], table["collapsed"], strict=True)
    headings = (
        f"{name} (dense parent: {score}{', collapsed' if collapsed else ''})"
        for (name, score), collapsed in zip(parents, table["parent_collapsed"], strict=True)
    )
    columns = {
        "Method": names.series_names(table),
        "Sparsity": map(names.percent, table["target_sparsity"]),
        "Verdict": [
            verdict + ("*" if chosen else "") + (", collapsed" if collapsed else "")
            for verdict, chosen, collapsed in verdicts
        ],
        "Points gained": points_gained(table),
        "Score" if table.empty else names.metric_heading(table): numbers(table["score"]),
        "Parameters": map(names.parameter_count, table["parameters_left"]),
        "Steps": numbers(table["steps"], ",.0f"),
    }
    if table.empty:
        return PrintedTable.of(columns, "No pruned run is compared with a parent.")
    caption = (
        "Pruned models and controls on the test rows, over "
        f"{names.counted(table['seeds'], 'seed')}. Points are gained over the dense parent, with "
        f"the {names.interval_phrase(table['seeds'])}. A model matches if the whole interval is "
        f"above a loss of {names.points(table['margin'].iloc[0])}, is worse if all of it is below, "
        "and is otherwise undecided. * marks the highest sparsity of a method that matches on the "
        "validation rows, which may disagree with the test rows."
    )
    if table["metric"].iloc[0] != "accuracy":
        caption += f" A point is 0.01 of {names.metric_name(table, with_class=True)}."
    if table[["collapsed", "parent_collapsed"]].any(axis=None):
        caption += f" {names.COLLAPSE_MEANS}, and then nothing counts as a match."
    return PrintedTable.of(columns, caption, headings, minor=["Parameters", "Steps"])
