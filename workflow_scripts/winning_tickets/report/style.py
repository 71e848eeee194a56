"""The look that all figures share."""

import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from winning_tickets.files import Json, atomic


class Look(NamedTuple):
    name: str
    color: str
    marker: str
    line: str
    marker_size: float = 5.5


# Okabe and Ito's colours, which colour-blind readers can tell apart.
METHOD_LOOKS = {
    "dense": Look("Dense parent", "#333333", "", "-"),
    # Large enough to show behind iterative pruning, which often ends on the same spot.
    "one_shot": Look("One-shot", "#0072B2", "o", "-", marker_size=8),
    "iterative": Look("Iterative", "#D55E00", "s", "-"),
    "gradual": Look("Gradual", "#CC79A7", "D", "-"),
    "random_mask": Look("Random mask", "#009E73", "^", "--"),
    "reinit": Look("Fresh weights", "#E69F00", "v", "--"),
    "pretrained_mask": Look("Pretrained mask", "#56B4E9", "P", "--"),
    "scratch": Look("From scratch", "#999999", "", "-."),
}

EXPLAINERS = {
    "lime_probability": "LIME, probability",
    "lime_margin": "LIME, margin",
    "shapley": "Shapley, margin",
    "random": "Random ranking",
}
# Inches.
WIDTH = 6.5
# Without dates, the same results give the same bytes.
_FORMATS = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def series_name(method: str, rewind: float) -> str:
    name = METHOD_LOOKS[method].name
    if rewind == 1:
        return f"{name}, not rewound"
    return f"{name}, rewind {rewind:g}" if rewind > 0 else name


def line_look(method: str, rewind: float) -> dict[str, Any]:
    """Rewound runs keep their method's colour. The later the rewind, the longer the dashes."""
    look = METHOD_LOOKS[method]
    return {
        "label": series_name(method, rewind),
        "color": look.color,
        "marker": look.marker,
        "markersize": look.marker_size,
        "markeredgecolor": look.color,
        "fillstyle": "none" if rewind == 1 else "left" if rewind > 0 else "full",
        "linestyle": (0, (1 + 8 * rewind**0.5, 2)) if rewind > 0 else look.line,
    }


def legend_below(figure: Figure, title: str) -> None:
    """One entry for each name in any panel."""
    entries = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    handles = {label: handle for handle, label in chain.from_iterable(entries)}
    place: Json = {"loc": "outside lower center", "ncols": 3}
    figure.legend(handles.values(), handles.keys(), title=title, frameon=False, **place)


def row_for_each_model(
    table: pd.DataFrame, panels: int, height: float, **sharing: Any
) -> tuple[Figure, list[tuple[pd.DataFrame, list[Axes]]]]:
    """A figure with a titled row of panels for each model and cleaning, and their table rows."""
    models = table.groupby(["model", "cleaning"], sort=False)
    figure = Figure(figsize=(WIDTH, 0.7 + height * len(models)), layout="constrained")
    parts = figure.subfigures(len(models), squeeze=False)[:, 0]
    rows = []
    for ((model, cleaning), own), part in zip(models, parts, strict=True):
        part.suptitle(textwrap.fill(f"{model}, {cleaning} cleaning", 60))
        rows.append((own, list(part.subplots(1, panels, squeeze=False, **sharing)[0])))
    return figure, rows


def draw_intervals(axes: Axes, names: Iterable[str], values: pd.DataFrame) -> None:
    """A line from the first column to the third, with a dot at the second, for each name."""
    low, middle, high = values.to_numpy(float).T
    places, color = range(len(values)), METHOD_LOOKS["dense"].color
    axes.hlines(places, low, high, color=color, linewidth=1)
    axes.plot(middle, places, "o", color=color)
    axes.set_yticks(places, [textwrap.fill(name, 32) for name in names])
    axes.set_ylim(len(values) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=4)


def mark_zero(axes: Axes) -> None:
    axes.axvline(0, color=METHOD_LOOKS["dense"].color, linewidth=0.8, linestyle=":")


def sparsity_axis(axes: Axes, label: str = "Sparsity") -> None:
    axes.set(xlabel=label, xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(xmax=1))


@contextmanager
def figure_style() -> Iterator[None]:
    with (
        sns.axes_style("whitegrid"),
        sns.plotting_context("paper"),
        mpl.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "tickets", "text.parse_math": False}),
    ):
        yield


def save_figure(figure: Figure, stem: Path) -> None:
    for suffix, metadata in _FORMATS.items():
        with atomic(stem.with_name(f"{stem.name}.{suffix}")) as file:
            figure.savefig(file, format=suffix, dpi=200, metadata=metadata)
