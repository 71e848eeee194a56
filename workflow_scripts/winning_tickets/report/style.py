"""The look that all figures share."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib as mpl
import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.ticker import PercentFormatter

from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.report.names import metric_name, series_name
from winning_tickets.study.config import Figures
from winning_tickets.study.series import method_named

log = logging.getLogger(__name__)


class Plot(NamedTuple):
    figure: Figure
    # The table's rows that the figure shows.
    data: pd.DataFrame
    caption: str


INK = "#333333"
# The colours of words that speak for a class, and against it.
TOWARDS, AWAY = "#01665E", "#BF812D"

_FONT = "DejaVu Sans"
_SETTINGS: Json = {
    # Publishers refuse the default, Type 3.
    "pdf.fonttype": 42,
    "svg.hashsalt": "tickets",
    "text.parse_math": False,
    **dict.fromkeys(["axes.titlesize", "figure.titlesize"], "medium"),
    **dict.fromkeys(["axes.linewidth", "grid.linewidth"], 0.5),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
    "axes.titlepad": 4,
    # Placing titles automatically would take a fifth of the drawing time.
    "axes.titley": 1,
    "axes.formatter.useoffset": False,
    "grid.color": "#E0E0E0",
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "figure.constrained_layout.hspace": 0,
    "figure.constrained_layout.wspace": 0.05,
    "figure.constrained_layout.w_pad": 0.05,
    "savefig.dpi": 300,
}
# Without dates, the same results give the same bytes.
_METADATA: dict[str, Json] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


@contextmanager
def figure_style(settings: Figures) -> Iterator[None]:
    """Both draw and render a figure inside this context. It overrides a user's matplotlibrc."""
    fonts = {"font.family": [*_installed(settings.font), _FONT], "font.size": settings.font_size}
    # Keep the x tick labels clear of the lowest y tick label.
    fonts["xtick.major.pad"] = 0.6 * settings.font_size
    with (
        matplotlib.style.context(["default", "seaborn-v0_8-whitegrid", _SETTINGS | fonts]),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.filterwarnings("default", "Glyph")
        yield
    missing = set()
    for warning in caught:
        if glyph := re.match(r"Glyph (\d+)", str(warning.message)):
            missing.add(chr(int(glyph[1])))
        else:
            warnings.warn(warning.message, stacklevel=1)
    if missing:
        log.warning(
            "Warning: the figures' font lacks %s. Set figures.font to one that has them.",
            " ".join(sorted(missing)[:10]),
        )


def _installed(font: str | None) -> list[str]:
    try:
        if font:
            findfont(FontProperties(family=[font]), fallback_to_default=False)
    except ValueError:
        raise UserError(
            f"figures.font: there is no font {font}. Name a family that `fc-list` shows. After "
            f"installing one, delete matplotlib's list of fonts in {mpl.get_cachedir()}."
        ) from None
    return [font] if font else []


def rendered(figure: Figure, format_: str) -> bytes:
    file = BytesIO()
    figure.savefig(file, format=format_, metadata=_METADATA[format_])
    return file.getvalue()


def line_look(method: str, rewind: float) -> dict[str, Any]:
    """Rewound runs keep their method's colour. The later the rewind, the longer the dashes."""
    look = method_named(method).look
    return {
        "label": series_name(method, rewind),
        "color": look.color,
        "marker": look.marker,
        "markersize": look.marker_size,
        "fillstyle": "none" if rewind == 1 else "left" if rewind > 0 else "full",
        "linestyle": (0, (1 + 8 * rewind**0.5, 2)) if rewind > 0 else look.line,
    }


def draw_series(axes: Axes, values: pd.DataFrame, look: dict[str, Any]) -> None:
    """A line with error bars. The columns of `values` are x, low, middle and high."""
    x, low, middle, high = values.to_numpy(float).T
    axes.plot(x, middle, **look)
    axes.vlines(x, low, high, color=look["color"], linewidth=0.7)
    axes.plot([*x, *x], [*low, *high], "_", color=look["color"], markeredgewidth=0.7)


def draw_intervals(axes: Axes, values: pd.DataFrame) -> None:
    """A dot with a horizontal interval for each row. The columns are low, middle and high."""
    low, middle, high = values.to_numpy(float).T
    axes.hlines(range(len(values)), low, high, color=INK, linewidth=1)
    axes.plot(middle, range(len(values)), "o", color=INK, clip_on=False)


def draw_score_and_gain(panels: list[Axes], rows: pd.DataFrame, gain: str) -> None:
    left, right = panels
    draw_intervals(left, rows[["min", "score", "max"]])
    draw_intervals(right, 100 * rows[["lower", "difference", "upper"]])
    mark_zero(right)
    left.set_xlabel(f"Test {metric_name(rows)}")
    right.set_xlabel(gain)


def draw_heatmap(axes: Axes, fractions: pd.DataFrame, annotate: bool = True) -> None:
    """Shows fractions from 0 (light) to 1 (dark). `annotate` writes each as a percentage."""
    # seaborn is imported late, since that takes longer than drawing most figures.
    import seaborn as sns

    y_edges, x_edges = ([index - 0.5 for index in range(count + 1)] for count in fractions.shape)
    axes.pcolormesh(
        x_edges,
        y_edges,
        fractions.to_numpy(float),
        cmap=sns.color_palette("mako_r", as_cmap=True),
        vmin=0,
        vmax=1,
    )
    axes.grid(visible=False)
    if not annotate:
        return
    for row, cells in enumerate(fractions.to_numpy(float)):
        for column, value in enumerate(cells):
            if pd.notna(value):
                look: Json = {"color": "white" if value > 0.4 else "black", "size": "small"}
                axes.text(column, row, f"{100 * value:.0f}", ha="center", va="center", **look)


def mark_zero(axes: Axes) -> None:
    axes.axvline(0, color=INK, linewidth=0.8, linestyle=":")


def sparsity_axis(axes: Axes, label: str = "Sparsity") -> None:
    axes.set(xlabel=label, xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(xmax=1, decimals=0))
