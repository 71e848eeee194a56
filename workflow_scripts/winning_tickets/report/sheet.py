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

from winning_tickets.escaping import spelt_out
from winning_tickets.study.config import Figures

LINE = 1.25
# What a numbered axis and its label take beside a panel.
_AXIS = 4.5
# Headings are larger and not bold, since a second font doubles the time that a PDF takes.
_HEADING = 1.15
_LEGEND_KEY = 4.2
_MOST_LEGEND_COLUMNS = 4
_ALARM = "#B2182B"


class Block(NamedTuple):
    """Panels of one size under one heading. They take as many lines as they need."""

    heading: str
    panels: int
    # Of one panel.
    height: float = 10
    narrowest: float = 10.5
    # The rows of every panel, where these are named and not numbered.
    rows: Sequence[str] = ()
    # Past this, the panels are centred.
    widest: float = math.inf


@dataclass(frozen=True)
class Sheet:
    settings: Figures
    notice: str = ""

    @property
    def width(self) -> float:
        return self.settings.ems

    def named_rows(self, heading: str, panels: int, names: Iterable[str], lines: int = 3) -> Block:
        """Each name is wrapped to so many lines."""
        rows = [wrap(name, min(0.36 * self.width, 18), lines) for name in names]
        row_height = LINE * max(row.count("\n") + 1 for row in rows) + 0.3
        return Block(heading, panels, max(3, row_height * len(rows)), rows=rows)

    def lay_out(self, blocks: Sequence[Block], share_y: bool = True) -> "Layout":
        return Layout(self, blocks, share_y)


class Layout:
    """Draw on `panels`, which has a list for each block, and then call `finish`."""

    def __init__(self, sheet: Sheet, blocks: Sequence[Block], share_y: bool) -> None:
        self._sheet, self._blocks = sheet, blocks
        self._inches_per_em = sheet.settings.font_size / 72
        self._heading_size = _HEADING * sheet.settings.font_size
        self._figure = Figure(layout="constrained")
        self._grid = self._figure.add_gridspec(len(blocks))
        self._parts = [self._figure.add_subfigure(place) for place in self._grid]  # type: ignore[attr-defined]
        self._lines: list[int] = []
        self.panels = [
            self._add_panels(part, block, share_y)
            for part, block in zip(self._parts, blocks, strict=True)
        ]

    def finish(self) -> Figure:
        """Fit all text to its room, and make the figure as high as its panels then need."""
        figure, width = self._figure, self._sheet.width - 1
        if notice := self._sheet.notice:
            figure.suptitle(wrap(notice, width / _HEADING), color=_ALARM, size=self._heading_size)
        legend_lines = self._add_legend(width)
        # Too high at first, since a layout that does not fit is not made at all.
        heights = [
            lines * (block.height + 25) + LINE * part.get_suptitle().count("\n")
            for lines, block, part in zip(self._lines, self._blocks, self._parts, strict=True)
        ]
        self._resize(heights, around=2 * legend_lines)
        for block, panels in zip(self._blocks, self.panels, strict=True):
            for axes in panels:
                self._fit_text(axes, block.height)
                self._thin_ticks(axes)
        self._arrange()

        heights = [self._ems(part.bbox.height) for part in self._parts]
        around = self._ems(figure.bbox.height) - sum(heights)
        for place, (block, panels) in enumerate(zip(self._blocks, self.panels, strict=True)):
            spare = self._ems(panels[0].bbox.height) - block.height
            heights[place] -= self._lines[place] * spare
        self._resize(heights, around)
        figure.set_layout_engine("none")
        return figure

    def _add_panels(self, part: SubFigure, block: Block, share_y: bool) -> list[Axes]:
        width, share_y = self._sheet.width, share_y or bool(block.rows)
        if block.heading:
            part.suptitle(
                wrap(block.heading, (width - 1) / _HEADING, lines=12), size=self._heading_size
            )
        beside = 1 + max(map(text_width, block.rows), default=_AXIS) if share_y else 0
        each = block.narrowest + (1 if share_y else _AXIS)
        lines = math.ceil(block.panels / max(1, int((width - beside) / each)))
        columns = math.ceil(block.panels / lines)
        self._lines.append(lines)

        spare = (width - beside) / block.widest - columns
        sides = [spare / 2] if spare > 0.5 else []
        shares = [*sides, *[1] * columns, *sides]
        grid = part.add_gridspec(lines, len(shares), width_ratios=shares)
        panels: list[Axes] = []
        for place in range(block.panels):
            cell = grid[place // columns, len(sides) + place % columns]
            axes = part.add_subplot(cell, sharey=panels[0] if share_y and panels else None)
            axes.tick_params(labelleft=not (share_y and place % columns))
            panels.append(axes)
        if block.rows:
            panels[0].set_yticks(range(len(block.rows)), block.rows)
            panels[0].set_ylim(len(block.rows) - 0.5, -0.5)
        return panels

    def _add_legend(self, width: float) -> int:
        """One entry for each name in any panel. Returns its number of lines."""
        found = (zip(*a.get_legend_handles_labels(), strict=True) for a in self._figure.axes)
        entries = {wrap(name, width - _LEGEND_KEY): key for key, name in chain.from_iterable(found)}
        if not entries:
            return 0
        widths = np.array([text_width(name) + _LEGEND_KEY for name in entries])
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
        # A panel that shows no numbers beside it needs no label for them.
        has_numbers = axes.yaxis.get_tick_params()["labelleft"]
        axes.set_ylabel(wrap(axes.get_ylabel(), height) if has_numbers else "")
        if not isinstance(axes.yaxis.get_major_locator(), FixedLocator):
            axes.locator_params(axis="y", nbins=int(height / 2))

    def _thin_ticks(self, axes: Axes) -> None:
        """Matplotlib does not measure tick labels. Numbers are thinned, and names are turned."""
        low, high = axes.get_xlim()
        ticks = axes.get_xticks()
        room = self._ems(axes.bbox.width) * np.diff(ticks).min(initial=high - low) / (high - low)
        labels = axes.xaxis.get_major_formatter().format_ticks(list(ticks))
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

    def _resize(self, heights: list[float], around: float) -> None:
        size = self._sheet.settings.width, (sum(heights) + around) * self._inches_per_em
        self._figure.set_size_inches(size)
        self._grid.set_height_ratios(heights)
        self._arrange()

    def _arrange(self) -> None:
        engine = self._figure.get_layout_engine()
        assert engine
        engine.execute(self._figure)

    def _ems(self, pixels: float) -> float:
        return pixels / self._figure.dpi / self._inches_per_em


def wrap(text: str, width: float, lines: int = 6) -> str:
    """Each of its lines to at most `lines`, and cut short if that is not enough."""
    return "\n".join(_wrap_line(spelt_out(line), width, lines) for line in text.split("\n"))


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
    font = FontProperties(family=fonts, size=1)
    between, bars = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return between - bars
