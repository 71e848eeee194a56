"""The paper's Figure 1."""

import math
import textwrap

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from winning_tickets.report.runs import by_series, compared
from winning_tickets.report.style import METHOD_LOOKS, legend_below, line_look, sparsity_axis

_MAX_COLUMNS = 3
_BAND_ALPHA = 0.15


def accuracy_vs_sparsity(runs: pd.DataFrame, margin: float) -> Figure:
    """A panel for each model and cleaning that is pruned, or else for each baseline."""
    pruned = runs[(runs["method"] == "dense") | runs["parent"].notna()]
    shown = runs[runs["method"] == "baseline"].assign(method="dense") if pruned.empty else pruned
    panels = shown.groupby(["model", "cleaning"], sort=False)
    columns = min(len(panels), _MAX_COLUMNS)
    rows = math.ceil(len(panels) / columns)
    legend_rows = 1 + len(shown[["method", "rewind"]].drop_duplicates()) // 3
    size = (3.2 + 2.8 * columns, 0.5 + 0.2 * legend_rows + 3 * rows)
    figure = Figure(figsize=size, layout="constrained")
    for place, ((model, cleaning), panel) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, place, sharey=next(iter(figure.axes), None))
        _draw_panel(axes, panel, margin)
        axes.set_title(textwrap.fill(f"{model}, {cleaning} cleaning", 45))

    seeds = runs["seed"].nunique()
    spread = f"Mean, minimum and maximum over {seeds} seeds" if seeds > 1 else "One seed"
    legend_below(figure, spread)
    return figure


def _draw_panel(axes: Axes, runs: pd.DataFrame, margin: float) -> None:
    dense = runs[runs["method"] == "dense"]
    _draw_level(axes, "dense", dense["accuracy"])
    axes.axhline(
        dense["accuracy"].mean() - margin,
        color=METHOD_LOOKS["dense"].color,
        linestyle=":",
        label=f"Parent \N{MINUS SIGN} margin ({margin:g})",
    )
    for (*_, method, rewind), points in by_series(compared(runs)):
        if method == "scratch":
            _draw_level(axes, method, points["accuracy"])
            continue
        look = line_look(method, rewind)
        if method == "gradual":
            times = points["steps"].mean() / dense["steps"].mean()
            look["label"] += f" ({times:.1f}\N{MULTIPLICATION SIGN} steps)"
        sns.lineplot(
            points,
            x="target_sparsity",
            y="accuracy",
            errorbar=("pi", 100),
            # Bars, since a band would not show for a single ratio.
            err_style="bars",
            err_kws={"capsize": 3, "elinewidth": 0.8},
            legend=False,
            ax=axes,
            **look,
        )
    axes.set_ylabel("Test accuracy")
    sparsity_axis(axes, "Sparsity of the prunable weights")


def _draw_level(axes: Axes, method: str, accuracies: pd.Series) -> None:
    look = METHOD_LOOKS[method]
    axes.axhline(accuracies.mean(), color=look.color, linestyle=look.line, label=look.name)
    axes.axhspan(
        accuracies.min(), accuracies.max(), color=look.color, alpha=_BAND_ALPHA, linewidth=0
    )
