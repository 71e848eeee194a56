"""The paper's Figure 1."""

import math
import textwrap

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from winning_tickets.report.style import METHOD_LOOKS

_MAX_COLUMNS = 3
_BAND_ALPHA = 0.15


def accuracy_vs_sparsity(runs: pd.DataFrame, margin: float) -> Figure:
    """A panel for each model and cleaning that is pruned, or else for each baseline."""
    pruned = runs[runs["method"] != "baseline"]
    shown = runs.assign(method="dense") if pruned.empty else pruned
    panels = shown.groupby(["model", "cleaning"], sort=False)
    columns = min(len(panels), _MAX_COLUMNS)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(2.4 + 2.8 * columns, 0.9 + 2.8 * rows), layout="constrained")
    for place, ((model, cleaning), panel) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, place, sharey=next(iter(figure.axes), None))
        _draw_panel(axes, panel, margin)
        axes.set_title(textwrap.fill(f"{model}, {cleaning} cleaning", 45))

    seeds = runs["seed"].nunique()
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(),
        title=f"Mean, minimum and maximum over {seeds} seeds" if seeds > 1 else "One seed",
        loc="outside lower center",
        ncols=3,
        frameon=False,
    )
    return figure


def _draw_panel(axes: Axes, runs: pd.DataFrame, margin: float) -> None:
    is_dense = runs["method"] == "dense"
    dense, look = runs.loc[is_dense, "accuracy"], METHOD_LOOKS["dense"]
    axes.axhline(dense.mean(), color=look.color, label=look.name)
    axes.axhspan(dense.min(), dense.max(), color=look.color, alpha=_BAND_ALPHA, linewidth=0)
    axes.axhline(
        dense.mean() - margin,
        color=look.color,
        linestyle=":",
        label=f"Parent \N{MINUS SIGN} margin ({margin:g})",
    )
    for method, points in runs[~is_dense].groupby("method", sort=False):
        look = METHOD_LOOKS[str(method)]
        sns.lineplot(
            points,
            x="target_sparsity",
            y="accuracy",
            errorbar=("pi", 100),
            # Bars, since a band would not show for a single ratio.
            err_style="bars",
            err_kws={"capsize": 3, "elinewidth": 0.8},
            label=look.name,
            color=look.color,
            marker=look.marker,
            markersize=6,
            linestyle=look.line,
            legend=False,
            ax=axes,
        )
    axes.set(xlabel="Sparsity of the encoder's matrices", ylabel="Test accuracy", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(xmax=1))
