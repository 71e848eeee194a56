"""The paper's Figure 1."""

import pandas as pd
from matplotlib.axes import Axes

from winning_tickets.report import names
from winning_tickets.report.exhibits import runs
from winning_tickets.report.printed import numbers
from winning_tickets.report.series import POINT, by_model, by_series, compared
from winning_tickets.report.sheet import Block, Sheet
from winning_tickets.report.style import (
    INK,
    Plot,
    draw_series,
    line_look,
    sparsity_axis,
)
from winning_tickets.study.plan import Study

_BAND_ALPHA = 0.15


def tabulate(study: Study) -> pd.DataFrame:
    """Of each model and cleaning that is pruned, or else of each baseline."""
    table = runs.tabulate(study)
    shown = table[(table["method"] == "dense") | table.index.isin(compared(table).index)]
    shown = table[table["method"] == "baseline"] if shown.empty else shown
    seeds = shown.groupby(POINT, sort=False, dropna=False)
    over_seeds = seeds["accuracy"].agg(seeds="size", accuracy="mean", min="min", max="max")
    table = pd.concat([over_seeds, seeds["steps"].mean()], axis="columns")
    table = table.assign(margin=study.config.margin, collapsed=seeds["collapsed"].any())
    return table.reset_index()


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    models = by_model(table)
    height = 14 if len(models) > 1 else max(14, sheet.width / 3)
    layout = sheet.lay_out([Block("", len(models), height, narrowest=16)])
    for (heading, rows), axes in zip(models.items(), layout.panels[0], strict=True):
        _draw(axes, rows, _steps_of_gradual(table))
        axes.set(title=heading, ylabel="Test accuracy")
        sparsity_axis(axes, "Sparsity of the prunable weights")
    caption = (
        "Test accuracy by the share of the prunable weights that is pruned. Each point or level is "
        + (
            f"the mean of {names.counted(table['seeds'], 'seed')}. Bars and bands reach from the "
            "lowest seed to the highest, and are no confidence intervals."
            if table["seeds"].max() > 1
            else "one seed, so there are no bands."
        )
    )
    if (table["method"] == "dense").any():
        margin = names.points(table["margin"].iloc[0])
        caption += (
            f" The dotted line is {margin} below the dense parent: the loss that is forgiven."
        )
    caption += names.collapsed_dense_runs(table[table["method"].isin(["baseline", "dense"])])
    if not (fallen := table[table["collapsed"] & (table["target_sparsity"] > 0)]).empty:
        points = map(
            names.point_name, *(fallen[c] for c in ("method", "rewind", "target_sparsity"))
        )
        caption += f" Collapsed, whatever their accuracy: {'; '.join(dict.fromkeys(points))}."
    return Plot(layout.finish(), table, caption)


def _draw(axes: Axes, rows: pd.DataFrame, steps_of_gradual: str) -> None:
    for (*_, method, rewind), series in by_series(rows):
        look, first = line_look(method, rewind), series.iloc[0]
        if first["target_sparsity"] == 0:
            axes.axhline(
                first["accuracy"], color=look["color"], ls=look["linestyle"], label=look["label"]
            )
            axes.axhspan(*first[["min", "max"]], color=look["color"], alpha=_BAND_ALPHA, lw=0)
        else:
            look["label"] += steps_of_gradual * (method == "gradual")
            draw_series(axes, series[["target_sparsity", "min", "accuracy", "max"]], look)
        if method == "dense":
            forgiven = first["accuracy"] - first["margin"]
            axes.axhline(forgiven, color=INK, linestyle=":", label="Parent less the margin")


def _steps_of_gradual(table: pd.DataFrame) -> str:
    steps = table.groupby(["method", "model", "cleaning"])["steps"].mean()
    if "gradual" not in steps:
        return ""
    times = (steps["gradual"] / steps["dense"]).agg(["min", "max"])
    return f" ({' to '.join(dict.fromkeys(numbers(times, '.1f')))}\N{MULTIPLICATION SIGN} steps)"
