"""The paper's Table 1."""

import pandas as pd

from winning_tickets.analysis.runs import runs_table
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.study.plan import Study

_SCORES = {"macro_f1": "Macro-F1", "tpr": "TPR", "tnr": "TNR"}


def tabulate(study: Study) -> pd.DataFrame:
    seeds = runs_table(study, study.baselines).groupby(["model", "cleaning"], sort=False)
    sizes = seeds.agg(parameters=("parameters_left", "max"), train_rows=("train_rows", "max"))
    accuracy = seeds["accuracy"].agg(
        seeds="size", accuracy="mean", accuracy_sd="std", min="min", max="max"
    )
    scores = seeds[[*_SCORES, "mcc"]].mean()
    positive = study.summary(study.points[0].run).get("positive_class")
    table = pd.concat([sizes, accuracy, scores], axis="columns")
    return table.assign(positive_class=positive, collapsed=seeds["collapsed"].any()).reset_index()


def printed(table: pd.DataFrame) -> PrintedTable:
    accuracies = zip(numbers(table["accuracy"]), numbers(table["accuracy_sd"]), strict=True)
    columns = {
        "Model": names.member_names(table),
        "Parameters": map(names.parameter_count, table["parameters"]),
        "Training rows": numbers(table["train_rows"], ","),
        "Accuracy": [" \N{PLUS-MINUS SIGN} ".join(filter(None, both)) for both in accuracies],
        **{title: numbers(table[name]) for name, title in _SCORES.items()},
    }
    seeds = table["seeds"]
    over = "with one seed"
    if seeds.max() > 1:
        over = f"as the mean of {names.counted(seeds, 'seed')}, and their standard deviation"
    caption = f"The dense models on the test rows, {over}.{names.tpr_note(table)}"
    return PrintedTable.of(columns, caption + names.collapse_note(table))
