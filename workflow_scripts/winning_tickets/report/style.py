"""The look that all figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import matplotlib as mpl
import seaborn as sns
from matplotlib.figure import Figure

from winning_tickets.files import atomic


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
    "random_mask": Look("Random mask", "#009E73", "^", "--"),
}

# Without dates, the same results give the same bytes.
_FORMATS = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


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
