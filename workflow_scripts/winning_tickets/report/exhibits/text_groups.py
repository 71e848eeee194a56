"""Which texts pruning costs: the score by sparsity for each class, negation and contrast."""

from functools import lru_cache

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from winning_tickets.analysis.grouping import by_series
from winning_tickets.analysis.paired import Scored, answers, compare_scored
from winning_tickets.analysis.verdicts import by_class
from winning_tickets.data.split_files import read_split
from winning_tickets.data.texts import text_columns
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import PARENT, grouped
from winning_tickets.pruning.search import Role
from winning_tickets.report import names, style
from winning_tickets.report.printed import PrintedTable, numbers, points_gained
from winning_tickets.report.sheet import Block, Sheet, wrap
from winning_tickets.tasks import SINGLE_LABEL, Task

_PATTERNS = {
    "negation": r"\b(?:not|no|never|nor|neither|none|nothing|nobody|cannot)\b|n['\u2019]t\b"
    r"|\b(?:ai|ca|wo|do|does|did|is|are|was|were|has|have|had|could|would|should)nt\b",
    "contrast": r"\bbut\b",
}
_MOST_PANELS = 9
_RECALL = "recall"
_CORRELATIONS = ("mcc", "pearson", "spearman")


def text_groups(test: pd.DataFrame) -> dict[str, pd.Series]:
    """The row ids of each kind of text. Pass raw texts, since a cleaning may remove negations."""
    groups = {"all": test["id"]}
    # Python strings get Python's regular expressions. Arrow's know only ASCII word boundaries.
    texts = test[text_columns(test)].astype(object)
    for name, pattern in _PATTERNS.items():
        found = [column.str.contains(pattern, case=False) for _, column in texts.items()]
        groups[name] = test["id"][pd.concat(found, axis="columns").any(axis="columns")]
    # A confidence interval needs at least two rows.
    return {name: ids for name, ids in groups.items() if len(ids) > 1}


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    @lru_cache(4 * len(dataset.seeds))
    def read(folder: str) -> pd.DataFrame:
        return answers(dataset.results / folder, "test")

    pruned = grouped(point for point in dataset.ticket_search if point.role is Role.PRUNING)
    groups, rows = text_groups(read_split(dataset.folder(dataset.splits), "test")), []
    for points in (seeds for by_sparsity in pruned.values() for seeds in by_sparsity.values()):
        runs = [read(point.run.folder) for point in points]
        parents = [read(point.series.parents[point.run.seed].folder) for point in points]
        task, key = dataset.task_of(points[0].run), points[0].key
        for group, ids in groups.items():
            own, theirs = ([seed.loc[ids] for seed in side] for side in (runs, parents))
            rows.append(key | _row(group, own, theirs, task))
        # Within one class, a metric such as MCC has no meaning. Accuracy there is the recall.
        is_accuracy = dataset.task == SINGLE_LABEL
        recall = {"metric": task.metric if is_accuracy else _RECALL}
        for label, (own, theirs) in by_class(runs, parents):
            if len(own[0]) > 1:
                rows.append(key | _row(f"class {label}", own, theirs, SINGLE_LABEL) | recall)
    return pd.DataFrame(rows).astype({"rewind": float})


def _row(group: str, runs: list[pd.DataFrame], parents: list[pd.DataFrame], task: Task) -> Json:
    own, theirs = ([Scored.of(seed, task) for seed in side] for side in (runs, parents))
    row: Json = {"group": group, "rows": len(runs[0]), "seeds": len(runs)}
    for name, seeds in {"accuracy": runs, "parent_accuracy": parents}.items():
        row[name] = (
            np.mean([seed["right"].mean() for seed in seeds]) if task.has_classes else np.nan
        )
    row |= compare_scored(own, theirs)._asdict() | {"metric": task.metric}
    for name, scored in {"score": own, "parent_score": theirs}.items():
        row[name] = np.mean([seed.estimate.score for seed in scored])
    return row


def printed(table: pd.DataFrame) -> PrintedTable:
    columns = {
        "Method": names.series_names(table),
        "Sparsity": map(names.percent, table["target_sparsity"]),
        "Texts": map(names.capitalised, table["group"]),
        "Rows": numbers(table["rows"], ","),
        names.metric_heading(table): numbers(table["score"]),
        "Points gained": points_gained(table),
    }
    return PrintedTable.of(
        columns,
        _caption(table, "Points are gained over the dense parent, with the"),
        names.headings(table),
    )


def plot(table: pd.DataFrame, sheet: Sheet) -> style.Plot:
    worst_gains = table.groupby("group", sort=False)["difference"].min()
    # If there are too many groups, hide the classes that lose the least.
    classes = worst_gains[worst_gains.index.str.startswith("class ")]
    hidden = classes.nlargest(len(worst_gains) - _MOST_PANELS)
    table = table[~table["group"].isin(hidden.index)]
    models = names.by_model(table)
    layout = sheet.lay_out([Block(name, table["group"].nunique(), 8, 9.5) for name in models])
    for rows, panels in zip(models.values(), layout.panels, strict=True):
        for (_, group), axes in zip(rows.groupby("group", sort=False), panels, strict=True):
            _draw(axes, group, names.metric_name(table))
    caption = _caption(table, "Bars show how sure the difference from the dense parent is: its")
    if not hidden.empty:
        caption += " Only the classes that lose the most are shown."
    return style.Plot(layout.finish(), table, caption)


def _draw(axes: Axes, rows: pd.DataFrame, metric: str) -> None:
    first = rows.iloc[0]
    axes.axhline(first["parent_score"], color=style.INK, label=PARENT.label)
    bounds = rows[["lower", "difference", "upper"]].add(rows["parent_score"], axis="index")
    bounds = bounds.clip(-1 if first["metric"] in _CORRELATIONS else 0, 1)
    lines = by_series(rows)
    for series, x in zip(lines, style.side_by_side(lines), strict=True):
        values = pd.concat([x, bounds.loc[series.index]], axis="columns")
        style.draw_series(axes, values, style.line_look(series.iloc[0], rows))
    name = wrap(names.capitalised(first["group"]), 20, lines=1)
    # Panels share one axis, which has the study's metric, so a recall is named in the title.
    measure = ", recall" if first["metric"] == _RECALL else ""
    axes.set(title=f"{name}\n{first['rows']:,} rows{measure}", ylabel=f"Test {metric}")
    style.sparsity_axis(axes, rows["target_sparsity"])


def _caption(table: pd.DataFrame, lead: str) -> str:
    recall = " For a class, it is the recall." if (table["metric"] == _RECALL).any() else ""
    return (
        f"Test {names.metric_name(table)} by kind of text, over "
        f"{names.counted(table['seeds'], 'seed')}.{recall} {lead} "
        f"{names.interval_phrase(table['seeds'])}."
    )
