"""The look that all figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import seaborn as sns
from matplotlib.figure import Figure

from winning_tickets.files import Json, atomic


class Look(NamedTuple):
    name: str
    color: str
    marker: str
    line: str


# Okabe and Ito's colours, which colour-blind readers can tell apart.
METHOD_LOOKS = {
    "dense": Look("Dense parent", "#333333", "", "-"),
    "one_shot": Look("One-shot", "#0072B2", "o", "-"),
    "iterative": Look("Iterative", "#D55E00", "s", "-"),
    "gradual": Look("Gradual", "#CC79A7", "D", "-"),
    "random_mask": Look("Random mask", "#009E73", "^", "--"),
    "reinit": Look("Fresh weights", "#E69F00", "v", "--"),
    "pretrained_mask": Look("Pretrained mask", "#56B4E9", "P", "--"),
    "scratch": Look("From scratch", "#999999", "", "-."),
}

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
        with atomic(stem.with_suffix(f".{suffix}")) as file:
            figure.savefig(file, format=suffix, dpi=200, metadata=metadata)
