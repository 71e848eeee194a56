"""Laying a figure out for a given width and font, so that no text overlaps or is cut off.

Lengths are in ems, multiples of the font's size, so that a layout holds for any font size.
"""

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator

from winning_tickets.config.sections import Figures
from winning_tickets.escaping import with_emoji_named

LINE_HEIGHT = 1.25
# The width of a numeric y axis with its label.
_Y_AXIS_WIDTH = 4.5
# Headings are larger and not bold, since a second font doubles the time to render a PDF.
_HEADING_SCALE = 1.15
_LEGEND_KEY_WIDTH = 4.2
_MOST_LEGEND_COLUMNS = 4
_NOTICE_COLOR = "#B2182B"


class TriedValues(FixedLocator):
    """A tick at each value. Where their labels would overlap, some are left out."""


class Block(NamedTuple):
    """Panels of one size under one heading, wrapped into as many rows as they need."""

    heading: str
    panels: int
    # The height and widths are those of one panel.
    height: float = 10
    min_width: float = 10.5
    # The labels of a categorical y axis, which all panels share. Empty for a numeric axis.
    y_labels: Sequence[str] = ()
    # Panels that would be wider than this are centred instead.
    max_width: float = math.inf
    # False for a heading that the figure cannot be read without, which `figures.titles` keeps.
    heading_is_title: bool = True


@dataclass(frozen=True)
class Sheet:
    """The width and font that a figure is laid out for, and a notice to print above it."""

    settings: Figures
    notice: str = ""

    @property
    def width(self) -> float:
        return self.settings.ems

    def named_rows(self, heading: str, panels: int, names: Iterable[str], lines: int = 3) -> Block:
        """A block with `names` on its y axis, each wrapped to at most `lines` lines."""
        rows = [wrap(name, min(0.36 * self.width, 18), lines) for name in names]
        row_height = LINE_HEIGHT * max(row.count("\n") + 1 for row in rows) + 0.3
        return Block(heading, panels, max(3, row_height * len(rows)), y_labels=rows)

    def lay_out(self, blocks: Sequence[Block], share_y: bool = True) -> "Layout":
        """Of several blocks, each keeps its heading, which tells it from the others."""
        if not self.settings.titles and len(blocks) == 1 and blocks[0].heading_is_title:
            blocks = [blocks[0]._replace(heading="")]
        return Layout(self, blocks, share_y)

    def panel_for_each(
        self, headings: Iterable[str], height: float, share_y: bool = True
    ) -> tuple["Layout", list[Axes]]:
        titles = list(headings)
        block = Block(titles[0] if len(titles) == 1 else "", len(titles), height, min_width=14)
        layout = self.lay_out([block], share_y)
        for title, axes in zip(titles, layout.panels[0], strict=True):
            axes.set_title(title if len(titles) > 1 else "")
        return layout, layout.panels[0]


class Layout:
    """Draw on `panels`, which has a list for each block, and then call `finish`."""

    def __init__(self, sheet: Sheet, blocks: Sequence[Block], share_y: bool) -> None:
        self._sheet, self._blocks = sheet, blocks
        self._inches_per_em = sheet.settings.font_size / 72
        self._heading_size = _HEADING_SCALE * sheet.settings.font_size
        self._figure = Figure(layout="constrained")
        self._grid = self._figure.add_gridspec(len(blocks))
        self._subfigures = [self._figure.add_subfigure(cell) for cell in self._grid]  # type: ignore[attr-defined]
        self._panel_rows: list[int] = []
        self.panels = [
            self._add_panels(subfigure, block, share_y)
            for subfigure, block in zip(self._subfigures, blocks, strict=True)
        ]

    def finish(self) -> Figure:
        """Fit all text to its room, and make the figure as high as its panels then need."""
        figure, width = self._figure, self._sheet.width - 1
        if notice := self._sheet.notice:
            figure.suptitle(
                wrap(notice, width / _HEADING_SCALE), color=_NOTICE_COLOR, size=self._heading_size
            )
        legend_lines = self._add_legend(width)
        # Start too tall, since matplotlib skips a constrained layout that does not fit.
        heights = [
            rows * (block.height + 25) + LINE_HEIGHT * subfigure.get_suptitle().count("\n")
            for rows, block, subfigure in zip(
                self._panel_rows, self._blocks, self._subfigures, strict=True
            )
        ]
        self._resize(heights, extra_height=2 * legend_lines)
        for block, panels in zip(self._blocks, self.panels, strict=True):
            for axes in panels:
                self._fit_text(axes, block.height)
                self._thin_ticks(axes)
        self._arrange()

        heights = [self._ems(subfigure.bbox.height) for subfigure in self._subfigures]
        extra_height = self._ems(figure.bbox.height) - sum(heights)
        for index, (block, panels) in enumerate(zip(self._blocks, self.panels, strict=True)):
            spare = self._ems(panels[0].bbox.height) - block.height
            heights[index] -= self._panel_rows[index] * spare
        self._resize(heights, extra_height)
        figure.set_layout_engine("none")
        return figure

    def _add_panels(self, subfigure: SubFigure, block: Block, share_y: bool) -> list[Axes]:
        width, share_y = self._sheet.width, share_y or bool(block.y_labels)
        if block.heading:
            subfigure.suptitle(
                wrap(block.heading, (width - 1) / _HEADING_SCALE, lines=12), size=self._heading_size
            )
        labels_width = (
            1 + max(map(text_width, block.y_labels), default=_Y_AXIS_WIDTH) if share_y else 0
        )
        panel_width = block.min_width + (1 if share_y else _Y_AXIS_WIDTH)
        rows = math.ceil(block.panels / max(1, int((width - labels_width) / panel_width)))
        columns = math.ceil(block.panels / rows)
        self._panel_rows.append(rows)

        # An empty column on each side centres the panels.
        spare = (width - labels_width) / block.max_width - columns
        padding = [spare / 2] if spare > 0.5 else []
        ratios = [*padding, *[1] * columns, *padding]
        grid = subfigure.add_gridspec(rows, len(ratios), width_ratios=ratios)
        panels: list[Axes] = []
        for index in range(block.panels):
            row, column = divmod(index, columns)
            cell = grid[row, len(padding) + column]
            axes = subfigure.add_subplot(cell, sharey=panels[0] if share_y and panels else None)
            axes.tick_params(labelleft=column == 0 or not share_y)
            panels.append(axes)
        if block.y_labels:
            panels[0].set_yticks(range(len(block.y_labels)), block.y_labels)
            panels[0].set_ylim(len(block.y_labels) - 0.5, -0.5)
        return panels

    def _add_legend(self, width: float) -> int:
        """Adds one legend for the labels of all panels, and returns its number of lines."""
        found = (zip(*a.get_legend_handles_labels(), strict=True) for a in self._figure.axes)
        entries = {
            wrap(name, width - _LEGEND_KEY_WIDTH): key for key, name in chain.from_iterable(found)
        }
        if not entries:
            return 0
        widths = np.array([text_width(name) + _LEGEND_KEY_WIDTH for name in entries])
        fitting = [
            columns
            for columns in range(2, min(len(entries), _MOST_LEGEND_COLUMNS) + 1)
            if sum(map(max, np.array_split(widths, columns))) <= width
        ]
        lines = math.ceil(len(entries) / max(fitting, default=1))
        columns = min((c for c in fitting if c * lines >= len(entries)), default=1)
        self._figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
        return lines

    def _fit_text(self, axes: Axes, height: float) -> None:
        width = self._ems(axes.bbox.width)
        axes.set_title(wrap(axes.get_title(), width))
        axes.set_xlabel(wrap(axes.get_xlabel(), width))
        # A panel without y tick labels needs no y label either.
        has_numbers = axes.yaxis.get_tick_params()["labelleft"]
        axes.set_ylabel(wrap(axes.get_ylabel(), height) if has_numbers else "")
        if not isinstance(axes.yaxis.get_major_locator(), FixedLocator):
            axes.locator_params(axis="y", nbins=int(height / 2))

    def _thin_ticks(self, axes: Axes) -> None:
        """Keeps x tick labels from overlapping: drops some numeric ones, and rotates named ones."""
        low, high = axes.get_xlim()
        if not len(ticks := axes.get_xticks()):
            return
        places = axes.get_xaxis_transform().transform([(tick, 0) for tick in ticks])[:, 0]
        room = self._ems(np.diff(places).min(initial=axes.bbox.width))
        labels = axes.xaxis.get_major_formatter().format_ticks(list(ticks))
        if isinstance(axes.xaxis.get_major_locator(), TriedValues):
            axes.set_xticks(ticks, _labels_that_fit(labels, list(map(self._ems, places))))
            return
        every = math.ceil((1 + max(map(text_width, labels))) / room)
        if isinstance(axes.xaxis.get_major_locator(), FixedLocator):
            axes.tick_params(axis="x", rotation=90 if every > 1 else 0)
            return
        ticks = ticks[(low - 1e-9 <= ticks) & (ticks <= high + 1e-9)]
        kept = ticks[int(abs(ticks).argmin()) % every :: every]
        if len(kept) == 1:
            # Zero alone would give no scale.
            kept = ticks[[0, -1]] if len(ticks) > every else ticks[[abs(ticks).argmax()]]
        axes.set_xticks(kept)

    def _resize(self, heights: list[float], extra_height: float) -> None:
        size = self._sheet.settings.width, (sum(heights) + extra_height) * self._inches_per_em
        self._figure.set_size_inches(size)
        self._grid.set_height_ratios(heights)
        self._arrange()

    def _arrange(self) -> None:
        engine = self._figure.get_layout_engine()
        assert engine
        engine.execute(self._figure)

    def _ems(self, pixels: float) -> float:
        return pixels / self._figure.dpi / self._inches_per_em


def _labels_that_fit(labels: list[str], places: list[float]) -> list[str]:
    """From the right, since the highest sparsity matters most."""
    kept, free_up_to = [], math.inf
    for label, place in zip(reversed(labels), reversed(places), strict=True):
        half_width = text_width(label) / 2 + 0.3
        kept.append(label if place + half_width <= free_up_to else "")
        free_up_to = place - half_width if kept[-1] else free_up_to
    return kept[::-1]


def wrap(text: str, width: float, lines: int = 6) -> str:
    """Wraps each line of `text` to at most `lines` lines, with an ellipsis if it needs more."""
    return "\n".join(_wrap_line(with_emoji_named(line), width, lines) for line in text.split("\n"))


def _wrap_line(text: str, width: float, lines: int) -> str:
    ellipsis, letters = "\N{HORIZONTAL ELLIPSIS}", len(text)
    wrapped = text
    while letters > 2 and (widest := text_width(wrapped)) > width:
        letters = max(2, min(letters - 1, int(1.15 * letters * width / widest)))
        if lines == 1:
            wrapped = text[: letters - 1] + ellipsis
        else:
            wrapped = textwrap.fill(text, letters, max_lines=lines, placeholder=ellipsis)
    return wrapped


def text_width(text: str) -> float:
    fonts = tuple(mpl.rcParams["font.family"])
    return max(sum(_advance(character, fonts) for character in line) for line in text.split("\n"))


@cache
def _advance(character: str, fonts: tuple[str, ...]) -> float:
    """A character's advance width, measured between two bars so that white space counts."""
    font = FontProperties(family=fonts, size=1)
    between, bars = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return between - bars
