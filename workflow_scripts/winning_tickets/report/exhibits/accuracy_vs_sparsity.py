"""The test score by sparsity, which is the paper's Figure 1."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from winning_tickets.pruning.search import Role
from winning_tickets.report import names
from winning_tickets.report.exhibits import runs
from winning_tickets.report.grouping import POINT, by_model, by_series, has_role
from winning_tickets.report.printed import numbers
from winning_tickets.report.sheet import Block, Sheet
from winning_tickets.report.style import INK, Plot, draw_series, line_look, sparsity_axis
from winning_tickets.study.plan import Study
from winning_tickets.study.series import method_named

_BAND_ALPHA = 0.15


def tabulate(study: Study) -> pd.DataFrame:
    """Covers each model and cleaning that is pruned, or the baselines if none is."""
    table = runs.tabulate(study)
    shown = table[has_role(table, Role.PARENT, Role.PRUNING, Role.CONTROL)]
    shown = table[has_role(table, Role.BASELINE)] if shown.empty else shown
    seeds = shown.groupby(POINT, sort=False, dropna=False)
    table = seeds.agg(
        seeds=("score", "size"),
        accuracy=("accuracy", "mean"),
        min=("score", "min"),
        max=("score", "max"),
    )
    table = table.assign(
        steps=seeds["steps"].mean(),
        margin=study.config.margin,
        collapsed=seeds["collapsed"].any(),
        metric=study.task.metric,
        score=seeds["score"].mean(),
        positive_class=seeds["positive_class"].first(),
    )
    return table.reset_index()


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    models, relative_steps = by_model(table), _relative_steps(table)
    height = 14 if len(models) > 1 else max(14, sheet.width / 3)
    layout = sheet.lay_out([Block("", len(models), height, min_width=16)])
    for (heading, rows), axes in zip(models.items(), layout.panels[0], strict=True):
        _draw(axes, rows, relative_steps)
        axes.set(title=heading, ylabel=f"Test {names.metric_name(table)}")
        sparsity_axis(axes, "Sparsity of the prunable weights")
    caption = (
        f"Test {names.metric_name(table, with_class=True)} by the share of the prunable weights "
        "that is pruned. Each point or level is "
        + (
            f"the mean of {names.counted(table['seeds'], 'seed')}. Bars and bands reach from the "
            "lowest seed to the highest, and are no confidence intervals."
            if table["seeds"].max() > 1
            else "one seed, so there are no bands."
        )
    )
    if has_role(table, Role.PARENT).any():
        margin = names.points(table["margin"].iloc[0])
        caption += (
            f" The dotted line is {margin} below the dense parent: the loss that is forgiven."
        )
    caption += names.collapse_note(table[has_role(table, Role.BASELINE, Role.PARENT)])
    if not (collapsed := table[table["collapsed"] & (table["target_sparsity"] > 0)]).empty:
        points = map(
            names.point_name, *(collapsed[c] for c in ("method", "rewind", "target_sparsity"))
        )
        caption += f" Collapsed, whatever their score: {'; '.join(dict.fromkeys(points))}."
    return Plot(layout.finish(), table, caption)


def _draw(axes: Axes, rows: pd.DataFrame, relative_steps: dict[str, str]) -> None:
    for (*_, method, rewind), series in by_series(rows):
        look, first = line_look(method, rewind), series.iloc[0]
        if first["target_sparsity"] == 0:
            axes.axhline(
                first["score"], color=look["color"], ls=look["linestyle"], label=look["label"]
            )
            axes.axhspan(*first[["min", "max"]], color=look["color"], alpha=_BAND_ALPHA, lw=0)
        else:
            look["label"] += relative_steps.get(method, "")
            draw_series(axes, series[["target_sparsity", "min", "score", "max"]], look)
        if method_named(method).role is Role.PARENT:
            threshold = first["score"] - first["margin"]
            axes.axhline(threshold, color=INK, linestyle=":", label="Parent less the margin")


def _relative_steps(table: pd.DataFrame) -> dict[str, str]:
    """Legend notes for the methods that find no tickets: their steps relative to the parent's."""
    models, notes = ["model", "cleaning"], {}
    parent_steps = table[has_role(table, Role.PARENT)].groupby(models)["steps"].mean()
    for method, rows in table[has_role(table, Role.PRUNING)].groupby("method"):
        if not method_named(str(method)).finds_tickets:
            times = (rows.groupby(models)["steps"].mean() / parent_steps).agg(["min", "max"])
            # A parent that was given as it is took no steps.
            if np.isfinite(times).all():
                span = " to ".join(dict.fromkeys(numbers(times, ".1f")))
                notes[str(method)] = f" ({span}\N{MULTIPLICATION SIGN} steps)"
    return notes
