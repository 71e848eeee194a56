"""Which texts pruning costs: accuracy by sparsity for each class, negation and contrast."""

from functools import lru_cache

import pandas as pd
from matplotlib.axes import Axes

from winning_tickets.analysis.paired import answers, compare
from winning_tickets.data.store import read_split
from winning_tickets.files import Json
from winning_tickets.pruning.search import Role
from winning_tickets.report import names
from winning_tickets.report.grouping import by_model, by_series
from winning_tickets.report.printed import PrintedTable, numbers, points_gained
from winning_tickets.report.sheet import Block, Sheet, wrap
from winning_tickets.report.style import INK, Plot, draw_series, line_look, sparsity_axis
from winning_tickets.study.plan import Study
from winning_tickets.study.series import PARENT, grouped

_PATTERNS = {
    "negation": r"\b(?:not|no|never|nor|neither|none|nothing|nobody|cannot)\b|n['\u2019]t\b"
    r"|\b(?:ai|ca|wo|do|does|did|is|are|was|were|has|have|had|could|would|should)nt\b",
    "contrast": r"\bbut\b",
}
_MOST_PANELS = 9


def text_groups(test: pd.DataFrame) -> dict[str, pd.Series]:
    """The row ids of each group. Pass raw texts, since a cleaning may remove negations."""
    groups = {"all": test["id"]}
    # Python strings get Python's regular expressions. Arrow's know only ASCII word boundaries.
    texts = test["text"].astype(object)
    for name, pattern in _PATTERNS.items():
        groups[name] = test["id"][texts.str.contains(pattern, case=False)]
    groups |= {f"class {label}": ids for label, ids in test.groupby("label")["id"]}
    # A confidence interval needs at least two rows.
    return {name: ids for name, ids in groups.items() if len(ids) > 1}


def tabulate(study: Study) -> pd.DataFrame:
    @lru_cache(4 * len(study.seeds))
    def read(folder: str) -> pd.DataFrame:
        return answers(study.results / folder, "test")

    pruned = grouped(point for point in study.ticket_search if point.method.role is Role.PRUNING)
    groups, rows = text_groups(read_split(study.folder(study.splits), "test")), []
    for points in (seeds for by_sparsity in pruned.values() for seeds in by_sparsity.values()):
        dense = [point.series.parents[point.run.seed] for point in points]
        for group, ids in groups.items():
            runs = [read(point.run.folder).loc[ids] for point in points]
            parents = [read(parent.folder).loc[ids] for parent in dense]
            about = {"group": group, "rows": len(ids), "seeds": len(points)}
            rows.append(points[0].key | about | _scores(runs, parents))
    return pd.DataFrame(rows).astype({"rewind": float})


def _scores(runs: list[pd.DataFrame], parents: list[pd.DataFrame]) -> Json:
    accuracy, parent_accuracy = (pd.concat(seeds)["right"].mean() for seeds in (runs, parents))
    difference = compare(runs, parents)._asdict()
    return {"accuracy": accuracy, "parent_accuracy": parent_accuracy} | difference


def printed(table: pd.DataFrame) -> PrintedTable:
    columns = {
        "Method": names.series_names(table),
        "Sparsity": map(names.percent, table["target_sparsity"]),
        "Texts": map(_group_name, table["group"]),
        "Rows": numbers(table["rows"], ","),
        "Accuracy": numbers(table["accuracy"]),
        "Points gained": points_gained(table),
    }
    return PrintedTable.of(
        columns,
        _caption(table, "Points are gained over the dense parent, with the"),
        names.headings(table),
    )


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    worst_gains = table.groupby("group", sort=False)["difference"].min()
    # If there are too many groups, hide the classes that lose the least.
    classes = worst_gains[worst_gains.index.str.startswith("class ")]
    hidden = classes.nlargest(len(worst_gains) - _MOST_PANELS)
    table = table[~table["group"].isin(hidden.index)]
    models = by_model(table)
    layout = sheet.lay_out([Block(name, table["group"].nunique(), 8, 9.5) for name in models])
    for rows, panels in zip(models.values(), layout.panels, strict=True):
        for (_, group), axes in zip(rows.groupby("group", sort=False), panels, strict=True):
            _draw(axes, group)
    caption = _caption(table, "Bars show how sure the difference from the dense parent is: its")
    if not hidden.empty:
        caption += " Only the classes that lose the most are shown."
    return Plot(layout.finish(), table, caption)


def _draw(axes: Axes, rows: pd.DataFrame) -> None:
    first = rows.iloc[0]
    axes.axhline(first["parent_accuracy"], color=INK, label=PARENT.label)
    bounds = rows[["lower", "difference", "upper"]].add(rows["parent_accuracy"], axis="index")
    values = pd.concat([rows["target_sparsity"], bounds], axis="columns")
    for (*_, method, rewind), series in by_series(rows):
        draw_series(axes, values.loc[series.index].clip(0, 1), line_look(method, rewind))
    name = wrap(_group_name(first["group"]), 20, lines=1)
    axes.set(title=f"{name}\n{first['rows']:,} rows", ylabel="Test accuracy")
    sparsity_axis(axes)


def _group_name(group: str) -> str:
    return group[0].upper() + group[1:]


def _caption(table: pd.DataFrame, lead: str) -> str:
    return (
        f"Test accuracy by kind of text, over {names.counted(table['seeds'], 'seed')}. {lead} "
        f"{names.interval_phrase(table['seeds'])}."
    )
