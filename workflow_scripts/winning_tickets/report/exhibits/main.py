"""The main table of a pruning paper: a row for each method, and a column for each data set."""

import pandas as pd

from winning_tickets.analysis.grouping import POINT, has_role, looked_up
from winning_tickets.analysis.runs import runs_table
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.pruning.search import Role
from winning_tickets.report import captions, names
from winning_tickets.report.printed import Bold, Columns, PrintedTable, numbers

_MARKS = {"matches": "=", "undecided": "?", "worse": "\N{DOWNWARDS ARROW}"}
_TAUGHT = "\N{DAGGER}"


def tabulate(dataset: DatasetPlan, verdicts: pd.DataFrame) -> pd.DataFrame:
    """In long form: a row for each cell."""
    runs = runs_table(dataset, dataset.ticket_search)
    runs = runs[has_role(runs, Role.PARENT, Role.PRUNING, Role.CONTROL)]
    runs = runs.astype({"flops": float, "total_steps": float})
    runs["has_teacher"] = [bool(dataset.runs[path].teacher) for path in runs["path"]]
    seeds = runs.groupby(POINT, sort=False, dropna=False)
    table = seeds["score"].agg(seeds="size", score="mean", score_sd="std").reset_index()
    costs = seeds.agg({"flops": "mean", "total_steps": "mean", "has_teacher": "any"})
    costs = costs.reset_index(drop=True)
    # Scores that differ only in their last bits share the first place.
    scores = table["score"].round(12)
    rivals = scores.groupby([table["model"], table["cleaning"], table["target_sparsity"]])
    has_rivals = (rivals.transform("size") > 1) & (table["target_sparsity"] > 0)
    table = table.assign(
        verdict=looked_up(table, verdicts, "verdict"),
        best=has_rivals & (scores == rivals.transform("max")),
        margin=dataset.config.margin,
        metric=dataset.task.metric,
    )
    return captions.with_columns_for_notes(dataset, table.join(costs), verdicts)


def printed(table: pd.DataFrame) -> PrintedTable:
    table = table.assign(dataset=table.get("dataset", ""))
    metrics = table.groupby("dataset", sort=False)[["metric"]].apply(names.metric_name)
    cells = _cells(table)
    costs = cells.groupby(["heading", "method"], sort=False)[["flops", "total_steps"]].mean()
    rows = list(costs.index)
    columns: Columns = {"Method": [method for _, method in rows]}
    for name, metric in metrics.items():
        own = cells[cells["dataset"] == name].set_index(["heading", "method"])["cell"].to_dict()
        title = f"{name} ({metric})" if len(metrics) > 1 else names.capitalised(metric)
        columns[title] = [own.get(row, "") for row in rows]
    columns["MFLOPs"] = ["" if pd.isna(n) else names.three_digits(n / 1e6) for n in costs["flops"]]
    columns["Steps"] = numbers(costs["total_steps"], ",.0f")
    return PrintedTable.of(columns, _caption(table), [heading for heading, _ in rows])


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    """In the printed order. The bag of words follows each model's dense runs."""
    models = names.headings(table.drop(columns="dataset"))
    sparsities = table["target_sparsity"].map(lambda s: f"{names.percent(s)} sparsity" if s else "")
    cells = table.assign(
        heading=(models + ", " + sparsities).str.removesuffix(", "),
        method=table["has_teacher"].map({True: _TAUGHT, False: ""}).radd(names.series_names(table)),
        cell=pd.Series([_cell(row) for _, row in table.iterrows()], table.index, object),
        order=pd.factorize(models)[0],
    )
    parents = cells[has_role(table, Role.PARENT) & table["bag_of_words_score"].notna()]
    bags = parents[["dataset", "heading", "order", "target_sparsity"]].assign(
        method=names.BAG_OF_WORDS, cell=numbers(100 * parents["bag_of_words_score"], "z.1f")
    )
    return pd.concat([cells, bags]).sort_values(["order", "target_sparsity"], kind="stable")


def _caption(table: pd.DataFrame) -> str:
    is_one_set = table["dataset"].nunique() == 1
    scores = names.with_data("Test scores", table) if is_one_set else "Test scores"
    over = "of one seed"
    if table["seeds"].max() > 1:
        over = (
            f"as the mean of {names.counted(table['seeds'], 'seed')}, with their standard deviation"
        )
    caption = (
        f"{scores} times 100, {over}. The highest mean at each "
        "sparsity is bold, whether or not its lead is significant. Marks give the paired test "
        f"against the dense parent, with a margin of {names.margin_phrase(table)}: "
        f"{_MARKS['matches']} matches, {_MARKS['worse']} worse, {_MARKS['undecided']} undecided."
        f"{names.one_seed_note(table)}{captions.undecided_note(table)} MFLOPs are the layers' for "
        "one text, without the weights that are zero, and are no measure of speed. Steps include "
        "those of the parent and of all other runs that a model needed."
    )
    caption += "" if is_one_set else " Both are means over the data sets."
    if table["has_teacher"].any():
        caption += f" {_TAUGHT} was distilled from a teacher, and is no lottery ticket."
    return caption + captions.pattern_note(table) + captions.bag_of_words_note(table)


def _cell(row: pd.Series) -> str:
    mean, deviation = numbers([100 * row["score"], 100 * row["score_sd"]], "z.1f")
    text = " \N{PLUS-MINUS SIGN} ".join(filter(None, [mean, deviation]))
    if mark := _MARKS.get(row["verdict"]):
        text += f" {mark}"
    return Bold(text) if row["best"] else text
