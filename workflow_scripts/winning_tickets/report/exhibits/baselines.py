"""The paper's Table 1."""

import pandas as pd

from winning_tickets.analysis.runs import runs_table
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers

_SCORES = {"macro_f1": "Macro-F1", "tpr": "TPR", "tnr": "TNR"}


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    seeds = runs_table(dataset, dataset.baselines).groupby(["model", "cleaning"], sort=False)
    sizes = seeds.agg(parameters=("parameters_left", "max"), train_rows=("train_rows", "max"))
    accuracy = seeds["accuracy"].agg(seeds="size", accuracy="mean", accuracy_sd="std")
    table = pd.concat(
        [sizes, accuracy, seeds["score"].agg(["min", "max"]), seeds[[*_SCORES, "mcc"]].mean()],
        axis="columns",
    )
    return table.assign(
        positive_class=seeds["positive_class"].first(),
        collapsed=seeds["collapsed"].any(),
        metric=dataset.task.metric,
        score=seeds["score"].mean(),
        score_sd=seeds["score"].std(),
        validation_score=seeds["validation_score"].mean(),
    ).reset_index()


def printed(table: pd.DataFrame) -> PrintedTable:
    scores = zip(numbers(table["score"]), numbers(table["score_sd"]), strict=True)
    others = {"accuracy": "Accuracy", **_SCORES}
    others.pop(table["metric"].iloc[0], None)
    columns = {
        "Model": names.member_names(table),
        "Parameters": map(names.parameter_count, table["parameters"]),
        "Training rows": numbers(table["train_rows"], ","),
        "Validation": numbers(table["validation_score"]),
        names.metric_heading(table): [
            " \N{PLUS-MINUS SIGN} ".join(filter(None, s)) for s in scores
        ],
        **{title: numbers(table[name]) for name, title in others.items()},
    }
    seeds = table["seeds"]
    over = "with one seed"
    if seeds.max() > 1:
        over = f"as the mean of {names.counted(seeds, 'seed')}, and their standard deviation"
    caption = f"The dense models on the test rows, {over}.{names.tpr_note(table)}"
    caption += f" Validation is the {names.metric_name(table)} on the rows that chose the epoch."
    minor = ["Training rows", *others.values()]
    return PrintedTable.of(columns, caption + names.collapse_note(table), minor=minor)
