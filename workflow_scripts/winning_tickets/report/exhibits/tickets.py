"""tickets.csv: a verdict for each method and sparsity."""

from operator import add

import pandas as pd

from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import captions, names
from winning_tickets.report.printed import PrintedTable, numbers, points_gained


def tabulate(_dataset: DatasetPlan, verdicts: pd.DataFrame) -> pd.DataFrame:
    return verdicts


def printed(table: pd.DataFrame) -> PrintedTable:
    parents = zip(names.headings(table), numbers(table["parent_score"]), strict=True)
    stars = ["*" if is_chosen else "" for is_chosen in table["sparsest_match"]]
    notes = [", collapsed" if collapsed else "" for collapsed in table["collapsed"]]
    headings = (
        f"{name} (dense parent: {score}{', collapsed' if collapsed else ''})"
        for (name, score), collapsed in zip(parents, table["parent_collapsed"], strict=True)
    )
    columns = {
        "Method": names.series_names(table),
        "Sparsity": map(names.percent, table["target_sparsity"]),
        "Validation": map(add, table["validation_verdict"], stars),
        "Test": map(add, table["verdict"], notes),
        "Points gained": points_gained(table),
        "Score" if table.empty else names.metric_heading(table): numbers(table["score"]),
        "Parameters": map(names.parameter_count, table["parameters_left"]),
        "Own steps": numbers(table["steps"], ",.0f"),
    }
    if table.empty:
        return PrintedTable.of(columns, "No pruned run is compared with a parent.")
    caption = (
        "Verdicts on each method and control, over "
        f"{names.counted(table['seeds'], 'seed')}. Points are gained over the dense parent on the "
        f"test rows, with the {names.interval_phrase(table['seeds'])}. A model matches if it is "
        f"shown to lose less than {names.margin_phrase(table)}, is worse if it is shown to lose "
        "more, and is otherwise undecided. The validation rows choose: * marks a method's highest "
        f"sparsity that matches on them.{names.one_seed_note(table)}"
        f"{captions.undecided_note(table)}"
    )
    if table["metric"].iloc[0] != "accuracy":
        caption += f" A point is 0.01 of {names.metric_name(table, with_class=True)}."
    if table[["collapsed", "parent_collapsed"]].any(axis=None):
        caption += f" {names.COLLAPSE_MEANS}, and it can then neither match nor be matched."
    return PrintedTable.of(columns, caption, headings, minor=["Parameters", "Own steps"])
