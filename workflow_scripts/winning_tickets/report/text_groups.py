"""Which texts pruning costs: accuracy by sparsity for each class, negation and contrast."""

import math
import textwrap
from functools import lru_cache

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from winning_tickets.analysis.paired import answers, compare
from winning_tickets.data.store import read_split
from winning_tickets.files import Json
from winning_tickets.report.escaping import printable
from winning_tickets.report.runs import by_series
from winning_tickets.report.style import (
    METHOD_LOOKS,
    WIDTH,
    legend_below,
    line_look,
    sparsity_axis,
)
from winning_tickets.study.methods import METHODS
from winning_tickets.study.plan import Study
from winning_tickets.study.point import Point

_PATTERNS = {
    "negation": r"\b(?:not|no|never|nor|neither|none|nothing|nobody|cannot)\b|n['\u2019]t\b"
    r"|\b(?:ai|ca|wo|do|does|did|is|are|was|were|has|have|had|could|would|should)nt\b",
    "contrast": r"\bbut\b",
}
_COLUMNS, _MOST_PANELS = 3, 9


def text_groups(test: pd.DataFrame) -> dict[str, pd.Series]:
    """The ids in each group. By the raw text, since a cleaning may remove just these words."""
    groups = {"all": test["id"]}
    for name, pattern in _PATTERNS.items():
        groups[name] = test["id"][test["text"].str.contains(pattern, case=False)]
    groups |= {f"class {label}": ids for label, ids in test.groupby("label")["id"]}
    # An interval takes two rows.
    return {name: ids for name, ids in groups.items() if len(ids) > 1}


def text_groups_table(study: Study) -> pd.DataFrame:
    @lru_cache(4 * len(study.seeds))
    def read(folder: str) -> pd.DataFrame:
        return answers(study.results / folder, "test")

    seeds: dict[str, list[Point]] = {}
    for point in study.ticket_search:
        if point.method in METHODS:
            seeds.setdefault(str(point.key), []).append(point)
    groups, rows = text_groups(read_split(study.folder(study.splits), "test")), []
    for points in seeds.values():
        for group, ids in groups.items():
            own = [read(point.run.folder).loc[ids] for point in points]
            parents = [read(point.run.parent.folder).loc[ids] for point in points]
            rows.append(points[0].key | {"group": group, "rows": len(ids)} | _scores(own, parents))
    return pd.DataFrame(rows).astype({"rewind": float})


def _scores(own: list[pd.DataFrame], parents: list[pd.DataFrame]) -> Json:
    accuracy, of_parents = (pd.concat(seeds)["right"].mean() for seeds in (own, parents))
    return {"accuracy": accuracy, "parent_accuracy": of_parents} | compare(own, parents)._asdict()


def text_groups_figure(table: pd.DataFrame) -> Figure:
    """A panel for each group. Of many classes, those that lose the most."""
    losses = table.groupby("group", sort=False)["difference"].min()
    spare = losses[losses.index.str.startswith("class ")].nlargest(len(losses) - _MOST_PANELS)
    table = table[~table["group"].isin(spare.index)]
    models = table.groupby(["model", "cleaning"], sort=False)
    lines = math.ceil(table["group"].nunique() / _COLUMNS)
    figure = Figure(figsize=(WIDTH, 0.8 + len(models) * (0.3 + 1.9 * lines)), layout="constrained")
    parts = figure.subfigures(len(models), squeeze=False)[:, 0]
    for ((model, cleaning), rows), part in zip(models, parts, strict=True):
        part.suptitle(textwrap.fill(f"{model}, {cleaning} cleaning", 60))
        for place, (_, group) in enumerate(rows.groupby("group", sort=False)):
            axes = part.add_subplot(lines, _COLUMNS, place + 1)
            _draw(axes, group)
            axes.set_ylabel("" if place % _COLUMNS else "Test accuracy")
    legend_below(figure, "Mean over seeds. Bars: 90% interval of the difference from the parent")
    return figure


def _draw(axes: Axes, rows: pd.DataFrame) -> None:
    first, dense = rows.iloc[0], METHOD_LOOKS["dense"]
    axes.axhline(first["parent_accuracy"], color=dense.color, label=dense.name)
    for (*_, method, rewind), series in by_series(rows):
        points = (series["target_sparsity"], series["accuracy"])
        spread = series["upper"] - series["difference"]
        axes.errorbar(*points, spread, elinewidth=0.6, capsize=2, **line_look(method, rewind))
    name = textwrap.shorten(printable(first["group"]), 22, placeholder="\N{HORIZONTAL ELLIPSIS}")
    axes.set_title(f"{name[0].upper()}{name[1:]} ({first['rows']:,} rows)")
    sparsity_axis(axes)
