"""The look that all figures share."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib as mpl
import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont

from winning_tickets.config.sections import Figures
from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.plan.series import method_named
from winning_tickets.pruning.criteria import CRITERIA
from winning_tickets.report.names import BAG_OF_WORDS, metric_name, series_name
from winning_tickets.report.sheet import TriedValues

log = logging.getLogger(__name__)


class Plot(NamedTuple):
    figure: Figure
    # The table's rows that the figure shows.
    data: pd.DataFrame
    caption: str


INK = "#333333"
# The colours of words that speak for a class, and against it.
TOWARDS, AWAY = "#01665E", "#BF812D"

# Colours and markers of the built-in criteria, and then of users' own. They are Tol's and Okabe
# and Ito's, and differ from those of the controls.
_CRITERION_LOOKS = [
    *(("#0072B2", "o"), ("#D55E00", "s"), ("#AA4499", "p"), ("#DDAA33", ">")),
    *(("#332288", "d"), ("#661100", "H"), ("#44AA99", "8"), ("#EE6677", "X")),
]
_VERDICT_FILLS: dict[str, Json] = {
    verdict: {"linestyle": "none", "markeredgewidth": 0.8} | fill
    for verdict, fill in {
        "matches": {"fillstyle": "full"},
        "undecided": {"fillstyle": "left", "markerfacecoloralt": "white"},
        "worse": {"fillstyle": "full", "markerfacecolor": "white"},
    }.items()
}

_MOST_TRIED_TICKS = 9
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


def figure_bytes(figure: Figure, format_: str) -> bytes:
    file = BytesIO()
    figure.savefig(file, format=format_, metadata=_METADATA[format_])
    return file.getvalue()


def line_look(row: pd.Series, table: pd.DataFrame, prefix: str = "") -> dict[str, Any]:
    """A series has its method's look or, if criteria are compared, its criterion's.

    The later the rewind, the darker the colour and the longer the dashes.
    """
    method, rewind = method_named(row[f"{prefix}method"]), row[f"{prefix}rewind"]
    color, marker, line, size = astuple(method.look)
    if pd.notna(criterion := row[f"{prefix}criterion"]):
        # Built-in criteria keep their looks from study to study.
        known = list(dict.fromkeys([*CRITERIA, *table[f"{prefix}criterion"].dropna()]))
        color, marker = _CRITERION_LOOKS[known.index(criterion) % len(_CRITERION_LOOKS)]
        line, size = ("-", 5) if method.name == "one_shot" else ("-.", 3.5)
    if rewind > 0:
        color = to_hex(np.multiply(to_rgb(color), 0.8 - 0.5 * rewind))
        line = (0, (1 + 8 * rewind**0.5, 2))
    return {
        "label": series_name(row, prefix),
        "color": color,
        "marker": marker,
        "markersize": size,
        "linestyle": line,
    }


def draw_series(axes: Axes, values: pd.DataFrame, look: dict[str, Any]) -> None:
    """A line with error bars. The columns of `values` are x, low, middle and high."""
    x, low, middle, high = values.to_numpy(float).T
    axes.plot(x, middle, **look)
    axes.vlines(x, low, high, color=look["color"], linewidth=0.7)
    caps: Json = {"color": look["color"], "markeredgewidth": 0.7, "markersize": 3}
    axes.plot([*x, *x], [*low, *high], "_", **caps)


def draw_bag_of_words(axes: Axes, score: float) -> None:
    if pd.notna(score):
        axes.axhline(score, color="#7B5EA7", linestyle=(0, (5, 1.5, 1, 1.5)), label=BAG_OF_WORDS)


def mark_verdicts(axes: Axes, x: pd.Series, rows: pd.DataFrame, look: dict[str, Any]) -> None:
    """Draws the markers of a series again, filled as far as each point is shown to match."""
    for verdict, fill in _VERDICT_FILLS.items():
        judged = rows["verdict"] == verdict
        marker: Json = look | fill | {"label": None, "zorder": 3}
        axes.plot(x[judged], rows["score"][judged], **marker)


def explain_verdicts(axes: Axes, verdicts: pd.Series) -> None:
    """Adds the fills that occur to the legend."""
    for verdict in (name for name in _VERDICT_FILLS if (verdicts == name).any()):
        look: Json = {"marker": "o", "markersize": 5, "color": INK, **_VERDICT_FILLS[verdict]}
        axes.plot([], [], label=verdict.capitalize(), **look)


def side_by_side(series: list[pd.DataFrame], column: str = "target_sparsity") -> list[pd.Series]:
    """Each series' x values, shifted a little so that bars at one place do not overprint."""
    places = np.unique(np.concatenate([[], *(rows[column] for rows in series)]))
    span, gap = (np.ptp(places), np.median(np.diff(places))) if len(places) > 1 else (0.1, 0.2)
    step = min(0.03 * span if len(places) > 1 else 0.02, 0.6 * gap / max(len(series), 1))
    return [rows[column] + step * (n - (len(series) - 1) / 2) for n, rows in enumerate(series)]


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


def draw_heatmap(
    axes: Axes, fractions: pd.DataFrame, annotate: bool = True, lightest: float = 0
) -> None:
    """Shows fractions from `lightest` to 1, the darkest. `annotate` writes each as a percentage."""
    # seaborn is imported late, since that takes longer than drawing most figures.
    import seaborn as sns

    y_edges, x_edges = ([index - 0.5 for index in range(count + 1)] for count in fractions.shape)
    axes.pcolormesh(
        x_edges,
        y_edges,
        fractions.to_numpy(float),
        cmap=sns.color_palette("mako_r", as_cmap=True),
        vmin=lightest,
        vmax=1,
    )
    axes.grid(visible=False)
    if not annotate:
        return
    for (row, column), value in np.ndenumerate(fractions.to_numpy(float)):
        if pd.notna(value):
            is_dark = value - lightest > 0.4 * (1 - lightest)
            look: Json = {"color": "white" if is_dark else "black", "size": "small"}
            # 100 would say that nothing is left.
            number = ">99" if 0.995 <= value < 1 else f"{100 * value:.0f}"
            axes.text(column, row, number, ha="center", va="center", **look)


def mark_zero(axes: Axes) -> None:
    axes.axvline(0, color=INK, linewidth=0.8, linestyle=":")


def sparsity_axis(axes: Axes, tried: pd.Series, label: str = "Sparsity") -> None:
    """Call it last. It spans what is drawn, with a tick at each sparsity that was tried.

    Where iterative rounds fall between the ratios, those would be a jumble, so it takes tenths.
    """
    axes.set_xlabel(label)
    axes.margins(x=0.08)
    if not len(ticks := np.unique(tried[tried > 0])):
        axes.set_xticks([])
        return
    if len(ticks) > _MOST_TRIED_TICKS and np.ptp(ticks) > 0.3:
        ticks = np.arange(np.ceil(10 * ticks[0] - 1e-9), np.floor(10 * ticks[-1] + 1e-9) + 1) / 10
    if len(ticks) == 1:
        low, high = axes.get_xlim()
        axes.set_xlim(low - 0.01, high + 0.01)
    axes.xaxis.set_major_locator(TriedValues(list(ticks)))
    axes.xaxis.set_major_formatter(lambda sparsity, _: f"{100 * sparsity:.3g}%")
