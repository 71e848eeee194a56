"""The held-out score of each export by its latency."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, NullLocator

from winning_tickets.analysis.chain import are_references
from winning_tickets.analysis.deployment import judge_exports
from winning_tickets.analysis.grouping import by_series
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.formats import EXPORT_FORMATS
from winning_tickets.report import captions, names
from winning_tickets.report.exhibits import bag_of_words
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import (
    INK,
    Plot,
    draw_bag_of_words,
    explain_verdicts,
    line_look,
    mark_verdicts,
)

_MOST_TICKS = 7
_DRAWN = ["score", "lower", "upper", "verdict"]


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    table = judge_exports(dataset)
    table = table[table["batch_size"] == dataset.config.deployment.batch_sizes[0]]
    scores = bag_of_words.scores_beside(dataset, table, "validation", "test")
    return table.assign(bag_of_words_score=scores)


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    models = names.by_model(table)
    layout, panels = sheet.panel_for_each(models, 14)
    for rows, axes in zip(models.values(), panels, strict=True):
        _draw(axes, rows.assign(**{name: rows[f"held_out_{name}"] for name in _DRAWN}))
        axes.set_ylabel(f"Held-out {names.metric_name(table)}")
        _latency_axis(axes, table["milliseconds"])
    caption = (
        f"{names.capitalised(names.metric_name(table, with_class=True))} of each exported model "
        f"on all held-out rows by its latency, at batch size {table['batch_size'].iloc[0]} on "
        f"{names.machine_phrase(table)}. A line joins one method's ratios. Bars are the paired 90% "
        "interval over rows of the difference from the dense model in transformers. The models in "
        "int8 are tested in turn, from the largest, and match for as long as their bars stay above "
        f"the dotted line, which is {names.points(table['margin'].iloc[0])} lower."
        f"{captions.bag_of_words_note(table)}"
    )
    return Plot(layout.finish(), table, caption)


def _draw(axes: Axes, rows: pd.DataFrame) -> None:
    reference = rows[are_references(rows)].iloc[0]
    for series in by_series(rows, "format"):
        look, x = line_look(series.iloc[0], rows), series["milliseconds"]
        axes.plot(
            x, series["score"], color=look["color"], ls=look["linestyle"], label=look["label"]
        )
        bounds = (reference["score"] + series[bound] for bound in ("lower", "upper"))
        axes.vlines(x, *bounds, color=look["color"], linewidth=0.7)
        marker = {"marker": EXPORT_FORMATS[series["format"].iloc[0]].marker, "markersize": 5.5}
        mark_verdicts(axes, x, series, look | marker)
    for format_ in rows["format"].unique():
        axes.plot(
            [],
            [],
            EXPORT_FORMATS[format_].marker,
            color="#888888",
            label=names.format_name(format_),
        )
    explain_verdicts(axes, rows["verdict"])
    threshold = reference["score"] - reference["margin"]
    axes.axhline(threshold, color=INK, linestyle=":", label="Dense minus margin")
    draw_bag_of_words(axes, reference["bag_of_words_score"])


def _latency_axis(axes: Axes, milliseconds: pd.Series) -> None:
    low, high = milliseconds.min() / 1.7, milliseconds.max() * 1.7
    axes.set(xscale="log", xlim=(low, high), xlabel="Milliseconds for a text")
    for steps in ((1, 2, 5), (1, 3), (1,)):
        ticks = np.outer(10.0 ** np.arange(-4, 7), steps).ravel()
        if len(ticks := ticks[(low <= ticks) & (ticks <= high)]) <= _MOST_TICKS:
            break
    axes.set_xticks(ticks)
    axes.xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_locator=NullLocator())
