"""The main table of a pruning paper: a row for each method, and a column for each data set."""

import pandas as pd

from winning_tickets.analysis.grouping import POINT, has_role, looked_up
from winning_tickets.analysis.runs import runs_table
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.pruning.search import Role
from winning_tickets.report import names
from winning_tickets.report.printed import Bold, PrintedTable, numbers

_MARKS = {"matches": "=", "undecided": "?", "worse": "\N{DOWNWARDS ARROW}"}


def tabulate(dataset: DatasetPlan, verdicts: pd.DataFrame) -> pd.DataFrame:
    """In long form: a row for each cell."""
    runs = runs_table(dataset, dataset.ticket_search)
    runs = runs[has_role(runs, Role.PARENT, Role.PRUNING, Role.CONTROL)]
    seeds = runs.groupby(POINT, sort=False, dropna=False)["score"]
    table = seeds.agg(seeds="size", score="mean", score_sd="std").reset_index()
    # Scores that differ only in their last bits share the first place.
    scores = table["score"].round(12)
    rivals = scores.groupby([table["model"], table["cleaning"], table["target_sparsity"]])
    has_rivals = (rivals.transform("size") > 1) & (table["target_sparsity"] > 0)
    return table.assign(
        verdict=looked_up(table, verdicts, "verdict"),
        best=has_rivals & (scores == rivals.transform("max")),
        margin=dataset.config.margin,
        metric=dataset.task.metric,
    )


def printed(table: pd.DataFrame) -> PrintedTable:
    sets = table["dataset"] if "dataset" in table else pd.Series("", table.index)
    metrics = table.groupby(sets, sort=False)[["metric"]].apply(names.metric_name)
    models = names.headings(table.drop(columns="dataset", errors="ignore"))
    sparsities = table["target_sparsity"].map(lambda s: f"{names.percent(s)} sparsity" if s else "")
    cells = table.assign(
        heading=(models + ", " + sparsities).str.removesuffix(", "),
        method=names.series_names(table),
        cell=pd.Series([_cell(row) for _, row in table.iterrows()], table.index, object),
        order=pd.factorize(models)[0],
    ).sort_values(["order", "target_sparsity"], kind="stable")
    rows = list(dict.fromkeys(zip(cells["heading"], cells["method"], strict=True)))
    columns = {"Method": [method for _, method in rows]}
    for name, metric in metrics.items():
        own = cells[sets[cells.index] == name].set_index(["heading", "method"])["cell"].to_dict()
        title = f"{name} ({metric})" if len(metrics) > 1 else names.capitalised(metric)
        columns[title] = [own.get(row, "") for row in rows]
    spread = ", with their standard deviation" if table["seeds"].max() > 1 else ""
    caption = (
        f"Test scores {names.on_data(table) + ' ' if len(metrics) == 1 else ''}times 100, as the "
        f"mean of {names.counted(table['seeds'], 'seed')}{spread}. The highest mean at each "
        "sparsity is bold, whether or not its lead is significant. Marks give the paired test "
        f"against the dense parent, with a margin of {names.margin_phrase(table)}: "
        f"{_MARKS['matches']} matches, {_MARKS['worse']} worse, {_MARKS['undecided']} undecided."
        + names.one_seed_note(table)
    )
    return PrintedTable.of(columns, caption, [heading for heading, _ in rows])


def _cell(row: pd.Series) -> str:
    mean, deviation = numbers([100 * row["score"], 100 * row["score_sd"]], "z.1f")
    text = " \N{PLUS-MINUS SIGN} ".join(filter(None, [mean, deviation]))
    if mark := _MARKS.get(row["verdict"]):
        text += f" {mark}"
    return Bold(text) if row["best"] else text
