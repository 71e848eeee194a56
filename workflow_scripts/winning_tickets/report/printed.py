"""A table as people read it, in Markdown and in LaTeX."""

import math
import re
import textwrap
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise
from typing import Self

import pandas as pd

from winning_tickets.escaping import as_latex_text, as_markdown_text, printable

_NUMBER = re.compile(r"[+\N{MINUS SIGN}]?\d|$")
# Limits for LaTeX. A longer table is split, a wider one spans both columns, a longer cell wraps.
_LINES_PER_PAGE = 40
_CHARACTERS_PER_PAGE_COLUMN = 45
_CHARACTERS_PER_CELL = 32

# Ends the box that holds a table, and scales it down if it is too wide and graphicx is loaded.
_FIT_BOX = (
    r"}\ifdim\wd0>\linewidth\ifdefined\resizebox"
    r"\setbox0\hbox{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0"
)

Row = list[str]
Columns = dict[str, Iterable[str]]


class Bold(str):
    """A cell that is set in bold."""

    is_bold = True


@dataclass(frozen=True)
class PrintedTable:
    columns: Row
    rows: list[Row]
    # One heading for each row. Consecutive rows with the same heading form a group.
    headings: list[str]
    caption: str
    # The columns that a narrow page can do without.
    minor: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        columns: Mapping[str, Iterable[str]],
        caption: str,
        headings: Iterable[str] = (),
        minor: Iterable[str] = (),
    ) -> Self:
        """A column without any entry is left out."""
        filled = {name: cells for name, column in columns.items() if any(cells := list(column))}
        rows = [list(row) for row in zip(*filled.values(), strict=True)]
        headings = list(headings) or [""] * len(rows)
        return cls(list(filled or columns), rows, headings, caption, tuple(minor))

    @property
    def are_numbers(self) -> list[bool]:
        return [all(_NUMBER.match(row[n]) for row in self.rows) for n in range(len(self.columns))]

    @property
    def groups(self) -> list[tuple[str, list[Row]]]:
        pairs = groupby(zip(self.headings, self.rows, strict=True), key=lambda pair: pair[0])
        return [(heading, [row for _, row in group]) for heading, group in pairs]

    def markdown(self) -> str:
        lines = [as_markdown_text(self.caption), "", _markdown_row(self.columns)]
        lines.append("|" + "".join("--:|" if right else "---|" for right in self.are_numbers))
        for heading, rows in self.groups:
            if heading:
                lines.append(f"| **{as_markdown_text(heading)}** |" + " |" * len(self.columns[1:]))
            lines += map(_markdown_row, rows)
        return "\n".join(lines) + "\n"

    def plain(self) -> str:
        """For a terminal, without the minor columns."""
        table = self._without_minor()
        lines = [[printable(cell) for cell in row] for row in (table.columns, *table.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        sides = [">" if is_number else "<" for is_number in table.are_numbers]
        header, *rows = (
            "  ".join(map("{:{}{}}".format, line, sides, widths)).rstrip() for line in lines
        )
        text = [header]
        for row, (before, heading) in zip(rows, pairwise(["", *self.headings]), strict=True):
            text += [printable(f"{heading}:"), row] if heading != before else [row]
        return "\n".join([*text, *textwrap.wrap(printable(self.caption), 100)])

    def latex(self, label: str, one_column: bool = False) -> str:
        """Needs only booktabs. A float cannot span pages, so a long table becomes several.

        A wide table spans both columns of a page, unless it is asked for in `one_column`.
        """
        if one_column and self._is_wide and set(self.minor) & set(self.columns):
            return self._without_minor().latex(label, one_column)
        floats, spans_page = [], self._is_wide and not one_column
        for span in self._pages(_CHARACTERS_PER_CELL // (1 if spans_page else 2)):
            part = replace(self, rows=self.rows[span], headings=self.headings[span])
            if span.start == 0:
                caption = f"{as_latex_text(self.caption)}\\label{{tab:{label}}}"
            else:
                caption = f"Table~\\ref{{tab:{label}}}, continued."
            narrow = [r"\footnotesize\setlength{\tabcolsep}{3pt}"] if one_column else []
            body = [r"\small", *narrow, r"\setbox0\hbox{%", *part.tabular(), _FIT_BOX]
            floats.append(_float(spans_page, body, caption))
        return "\\clearpage\n".join(floats)

    def _pages(self, wrapped_width: int) -> list[slice]:
        """Spans of rows of about equal height. A long cell wraps at `wrapped_width` characters."""
        longest = [max(map(len, row)) for row in self.rows]
        heights = [math.ceil(n / wrapped_width) if n > _CHARACTERS_PER_CELL else 1 for n in longest]
        count = math.ceil((sum(heights) + len(self.groups)) / _LINES_PER_PAGE)
        ends = list(accumulate(heights))
        breaks = {bisect(ends, sum(heights) * page / count) for page in range(1, count)} - {0}
        return [slice(*span) for span in pairwise([0, *sorted(breaks), len(self.rows)])]

    def _without_minor(self) -> Self:
        kept = [n for n, name in enumerate(self.columns) if name not in self.minor]
        columns, *rows = ([row[n] for n in kept] for row in (self.columns, *self.rows))
        return replace(self, columns=columns, rows=rows)

    @property
    def _is_wide(self) -> bool:
        columns = zip(self.columns, *self.rows, strict=True)
        return sum(2 + max(map(len, cells)) for cells in columns) > _CHARACTERS_PER_PAGE_COLUMN

    @property
    def narrowest(self) -> int:
        """Its width in characters where text may wrap between words, and numbers may not."""
        widths = (
            max(map(len, [*name.split(), *(cells if is_number else " ".join(cells).split())]))
            for is_number, name, *cells in zip(
                self.are_numbers, self.columns, *self.rows, strict=True
            )
        )
        return sum(2 + width for width in widths)

    def tabular(self) -> Iterator[str]:
        kinds = "".join("r" if right else "l" for right in self.are_numbers)
        yield from (f"\\begin{{tabular}}{{{kinds}}}", "\\toprule", _latex_row(self.columns))
        for heading, rows in self.groups:
            yield "\\midrule"
            if heading:
                text = f"\\emph{{{as_latex_text(heading)}}}"
                yield f"\\multicolumn{{{len(self.columns)}}}{{l}}{{{text}}} \\\\"
            yield from map(_latex_row, rows)
        yield from ("\\bottomrule", "\\end{tabular}%")


def _float(is_wide: bool, body: list[str], caption: str) -> str:
    name = "table*" if is_wide else "table"
    lines = [f"\\begin{{{name}}}[tp]", "\\centering", *body, f"\\caption{{{caption}}}"]
    return "\n".join([*lines, f"\\end{{{name}}}\n"])


def _markdown_row(cells: Row) -> str:
    return f"| {' | '.join(map(_markdown_cell, cells))} |"


def _markdown_cell(text: str) -> str:
    return f"**{as_markdown_text(text)}**" if isinstance(text, Bold) else as_markdown_text(text)


def _latex_row(cells: Row) -> str:
    return " & ".join(map(_latex_cell, cells)) + " \\\\"


def _latex_cell(text: str) -> str:
    if isinstance(text, Bold):
        return rf"\textbf{{{as_latex_text(text)}}}"
    if len(text) <= _CHARACTERS_PER_CELL:
        return as_latex_text(text)
    # A path has no spaces to break at.
    breakable = as_latex_text(text).replace("/", r"/\allowbreak{}")
    return rf"\parbox[t]{{0.31\linewidth}}{{\raggedright {breakable}\strut}}"


def numbers(values: Iterable[float], format_: str = ".3f") -> list[str]:
    """Formats the values. A missing value becomes an empty string."""
    return ["" if pd.isna(v) else f"{v:{format_}}".replace("-", "\N{MINUS SIGN}") for v in values]


def with_bounds(values: pd.DataFrame, format_: str = ".3f") -> list[str]:
    """Formats three columns (value, lower bound, upper bound) as "value (lower to upper)"."""
    cells = zip(*(numbers(column, format_) for _, column in values.items()), strict=True)
    return [f"{value} ({low} to {high})" if low != high else value for value, low, high in cells]


def points_gained(table: pd.DataFrame) -> list[str]:
    return with_bounds(100 * table[["difference", "lower", "upper"]], "+z.1f")
