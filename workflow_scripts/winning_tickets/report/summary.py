"""The main table, as plain text: test accuracy over seeds."""

from collections.abc import Iterator

import pandas as pd

from winning_tickets.report.runs import ENVIRONMENT


def summary_text(runs: pd.DataFrame) -> str:
    blocks = [
        f"{model}, {cleaning} cleaning: test accuracy over {group['seed'].nunique()} seed(s)\n"
        + _table(group)
        for (model, cleaning), group in runs.groupby(["model", "cleaning"], sort=False)
    ]
    return "\n\n".join([*blocks, *_warnings(runs)]) + "\n"


def _table(runs: pd.DataFrame) -> str:
    # A baseline that is also the dense parent is shown once.
    parents = runs.loc[runs["method"] == "dense", "path"]
    runs = runs[(runs["method"] != "baseline") | ~runs["path"].isin(parents)]
    table = runs.groupby(["method", "target_sparsity"], sort=False).agg(
        sparsity=("sparsity", "mean"),
        parameters=("parameters_left", "mean"),
        mean=("accuracy", "mean"),
        min=("accuracy", "min"),
        max=("accuracy", "max"),
    )
    percent = "{:.1%}".format
    return (
        table.reset_index()
        .rename(columns={"target_sparsity": "target"})
        .to_string(
            index=False,
            col_space=8,
            formatters={"target": percent, "sparsity": percent, "parameters": "{:,.0f}".format},
            float_format="{:.3f}".format,
        )
    )


def _warnings(runs: pd.DataFrame) -> Iterator[str]:
    for column in ENVIRONMENT:
        # Models differ in their commits by nature; all else should be the same throughout.
        groups = [g for _, g in runs.groupby("model")] if column == "model_commit" else [runs]
        for group in groups:
            if len(values := sorted(group[column].dropna().unique())) > 1:
                yield f"Warning: these runs differ in {column} ({', '.join(values)}). See runs.csv."
