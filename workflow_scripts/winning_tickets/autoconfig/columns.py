"""Telling from a sample of a table which columns hold texts and labels, and what the task is."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean, mode
from typing import Self

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.autoconfig.model import NamedModel
from winning_tickets.data.decoding import in_memory
from winning_tickets.data.formats import read_rows
from winning_tickets.data.headers import (
    LABEL_HEADERS,
    USUAL_HEADERS,
    USUAL_PAIRS,
    indicator_columns,
    names_in,
    usual_pair,
)
from winning_tickets.data.label_sets import labels_in_cell
from winning_tickets.data.rows import MAX_TITLE_ROWS, Row
from winning_tickets.errors import UserError
from winning_tickets.tasks.labels import MISSING, label_key, placeholders

_SAMPLED_ROWS = 2000
_MOSTLY = 0.95
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
# A column of text has at least so many characters in a cell, and mostly distinct cells.
_SHORTEST_TEXT = 12
# With more distinct numbers than these, labels may be scores, and with fractions they surely are.
_MOST_NUMBERED_CLASSES, _FEWEST_UNNAMED_SCORES = 10, 20
_MOST_UNNAMED_CLASSES = 20
_MOST_WIDE_TITLES, _MOST_WORDS_IN_A_NAME = 3, 8
# What the other half of a pair is called, where it is only a word or two.
_SHORT_HALVES = re.compile(r"aspect|target|topic|term|entity|query|keyword|title|subject|phrase")
_NAMES_OF_CLASSES = ("class", "category", "intent", "topic")
USUAL_LABELS = USUAL_HEADERS["label"].union(*LABEL_HEADERS.values())


@dataclass(frozen=True)
class Sample:
    """A table's first row, which may be its header, and rows from all over the rest."""

    first: Row
    rows: list[Row]
    # Whether titles stand above the first row, which shows that it is a header.
    has_titles: bool = False

    @classmethod
    def of(cls, raw: RawFile, named: Collection[str] = ()) -> Self:
        """`named` are the columns that the user has named, which tell the header."""
        content = in_memory(Path(raw.path).expanduser().read_bytes())
        # Rows are taken at even distances, since a file may be sorted by its label.
        every = 1 + sum(1 for _ in read_rows(content, raw)) // _SAMPLED_ROWS
        rows = (row for row in read_rows(content, raw) if not row.is_blank)
        top = list(islice(rows, MAX_TITLE_ROWS + 1))
        if len(sample := [*top, *islice(rows, 0, None, every)]) < 2:
            raise UserError("It has no rows of data.")
        # Rows of titles fill fewer cells than the table's do.
        width, filled = mode(len(row.cells) for row in sample), mode(map(_filled_cells, sample))
        fitting = [row for row in sample if len(row.cells) == width]
        start = next(
            (n for n, row in enumerate(fitting) if _filled_cells(row) >= min(filled, 2)), 0
        )
        titles = _titles_in(fitting[start:], named)
        start += titles
        return cls(fitting[start], fitting[start + 1 :], bool(titles))

    def cells(self, column: int) -> list[str]:
        cells = (row.text(column, strict=False).strip() for row in self.rows)
        return [cell for cell in cells if cell and cell.casefold() not in MISSING]

    def place_of(self, column: int | str) -> int:
        """For a column that the user has named."""
        if isinstance(column, int) and column < len(self.first.cells):
            return column
        if column not in names_in(self.first):
            raise UserError(f"It has no column {column}. {self.listing}")
        return names_in(self.first).index(str(column))

    def text_columns(self, trained: Sequence[int | str] = ()) -> list[int]:
        """`trained` are the columns that the model is known to have been trained on."""
        names = names_in(self.first)
        if trained and set(trained) <= set(names):
            return list(map(self.place_of, trained))
        if pair := usual_pair(self.first):
            return list(map(names.index, pair))
        if len(named := self.named(USUAL_HEADERS["text"])) == 1:
            return named
        if len(found := list(filter(self.holds_text, range(len(names))))) == 1:
            return found
        raise UserError(
            "It is not clear which column holds the texts. Name it with --text-column, by its name "
            f"or its position from 0, and twice for pairs. {self.listing}"
        )

    def label_columns(self, texts: list[int], usual: frozenset[str]) -> list[int]:
        if len(named := self.named(usual)) == 1:
            return named
        found = self.other_labels(texts)
        marks = [column for column in indicator_columns(self.first, self.rows) if column in found]
        if len(found) == 1 or (
            found and found == marks and not self._holds_text_in_first_row(texts)
        ):
            return found
        raise UserError(
            "It is not clear which column holds the labels. Name it with --label-column, by its "
            f"name or its position from 0. {self.listing}"
        )

    def other_texts(self, texts: list[int], labels: list[int]) -> list[int]:
        """The columns beside these that may be half of a pair."""

        def may_be_read(column: int) -> bool:
            cells = self.cells(column)
            # A question may stand in many rows, but a date or an id has many digits.
            in_words = [cell for cell in cells if sum(map(str.isdigit, cell)) < len(cell) / 4]
            if not _SHORT_HALVES.search(names_in(self.first)[column]):
                in_words = [cell for cell in in_words if " " in cell or not cell.isascii()]
            return len(in_words) > len(self.rows) / 2 and not repeats_a_label(column)

        def repeats_a_label(column: int) -> bool:
            both = (column, *labels[-1:])
            pairs = {tuple(row.text(c, strict=False) for c in both) for row in self.rows}
            sizes = {len(set(side)) for side in zip(*pairs, strict=True)}
            return len(set(self.cells(column))) == 1 or (bool(labels) and sizes == {len(pairs)})

        used = [*texts, *labels]
        return [c for c in range(len(self.first.cells)) if c not in used and may_be_read(c)]

    def other_labels(self, used: list[int]) -> list[int]:
        """The columns beside these that look like labels."""
        unused = (column for column in range(len(self.first.cells)) if column not in used)
        return list(filter(self._may_hold_labels, unused))

    def task(self, labels: list[int]) -> str:
        cells, name = self.cells(labels[0]), names_in(self.first)[labels[0]]
        unlabelled = placeholders(cells)
        cells = [cell.removesuffix("%") for cell in cells if label_key(cell) not in unlabelled]
        is_numeric = _are_numbers(cells)
        if is_numeric and len(labels) == 1 and name not in LABEL_HEADERS["multi_label"]:
            distinct, is_named_so = set(map(label_key, cells)), name in LABEL_HEADERS["regression"]
            is_varied = len(distinct) > _MOST_NUMBERED_CLASSES
            has_point, has_comma = (any(sign in key for key in distinct) for sign in ".,")
            if is_named_so and (is_varied or has_point or has_comma):
                return "regression"
            if has_point and len(distinct) > _FEWEST_UNNAMED_SCORES:
                return "regression"
            is_sparse = is_varied and (has_point or len(distinct) > len(cells) / 5)
            if has_comma or is_sparse or (name not in _NAMES_OF_CLASSES and _is_scale(distinct)):
                raise UserError(
                    f"Labels such as {max(cells, key=len)!r} may be classes, lists of classes or "
                    "scores. Say which with --task single_label, multi_label or regression."
                )
        return "multi_label" if self.has_lists(labels) else "single_label"

    def has_lists(self, labels: list[int]) -> bool:
        """Whether a text may have several labels."""
        lists = {tuple(labels_in_cell(cell)) for cell in self.cells(labels[0])}
        classes = {name for names in lists for name in names}
        # A class's name may have a comma too, but then its parts combine with nothing else.
        combines = len(classes) < len(lists) and any(len(names) > 1 for names in lists)
        return combines or len(labels) > 1

    def settings_for(self, texts: list[int], labels: list[int]) -> list[list[int | str]]:
        """Both by their names if the first row is a header, and else by their positions."""
        names, used = names_in(self.first), [*texts, *labels]
        is_header = self.first.line == 0 or not (
            self._holds_text_in_first_row(texts) or any(_NUMBER.fullmatch(names[c]) for c in used)
        )
        is_header |= self.has_titles
        is_header &= all(self.first.text(c, strict=False) not in self.cells(c) for c in labels)
        by_name = is_header and all(names[c] and names.count(names[c]) == 1 for c in used)
        by_name &= not any(names[column].isdecimal() for column in used)
        return [
            [self.first.text(column).strip() if by_name else column for column in columns]
            for columns in (texts, labels)
        ]

    def named(self, usual: frozenset[str]) -> list[int]:
        """The columns with such a name that their own cells do not repeat, as data would."""
        found = [
            (column, name) for column, name in enumerate(names_in(self.first)) if name in usual
        ]
        return [c for c, name in found if name not in map(str.casefold, self.cells(c))]

    def holds_text(self, column: int) -> bool:
        cells = self.cells(column)
        if len(set(cells)) <= len(self.rows) / 10:
            return False
        # Dates, addresses and ids have many digits, or no spaces. So has Chinese, but not in ASCII.
        is_prose = (
            sum(map(str.isdigit, cell)) < len(cell) / 4 and (" " in cell or not cell.isascii())
            for cell in cells
        )
        return fmean(map(len, cells)) >= _SHORTEST_TEXT and fmean(is_prose) > 0.5

    def _holds_text_in_first_row(self, texts: list[int]) -> bool:
        return any(len(self.first.text(column, strict=False).split()) > 3 for column in texts)

    def _may_hold_labels(self, column: int) -> bool:
        cells = self.cells(column)
        is_score = _are_numbers(cells) and any(re.search("[.,]", label_key(c)) for c in cells)
        return is_score or 1 < len(set(cells)) <= len(self.rows) / 4

    @property
    def listing(self) -> str:
        cells = (self.first.text(i, strict=False)[:30] for i in range(len(self.first.cells)))
        return f"Its first row is: {', '.join(f'{i} {cell!r}' for i, cell in enumerate(cells))}."


def refuse_half_a_pair(
    sample: Sample, texts: list[int], labels: list[int], model: NamedModel
) -> None:
    """Only an export of ours says whether it reads pairs, and half of a pair ruins a model."""
    if model.head and not model.pipeline and (others := sample.other_texts(texts, labels)):
        raise UserError(
            f"Column {others[0]} holds text too, and the model may have been trained on both. Name "
            f"its one column with --text-column, or give that twice for pairs. {sample.listing}"
        )


def _titles_in(rows: list[Row], named: Collection[str]) -> int:
    """How many rows of titles, each as wide as the table, stand above its header."""
    top = rows[: MAX_TITLE_ROWS + 1]
    usual = USUAL_HEADERS["text"].union(USUAL_LABELS, *USUAL_PAIRS, named)
    known = [len(usual.intersection(names_in(row))) for row in top]
    if max(known) > 1 or rows[0].line == 0:
        return known.index(max(known)) if rows[0].line else 0

    table = Sample(rows[0], rows)
    counts = [Counter(map(label_key, table.cells(column))) for column in range(len(rows[0].cells))]
    numeric = [c for c, own in enumerate(counts) if _are_numbers(list(own.elements())[len(top) :])]
    few = [c for c, own in enumerate(counts) if 1 < len(own) <= len(rows) / 4 and c not in numeric]

    def may_be_header(row: Row) -> bool:
        """Its cells are no numbers above numbers, and no classes above classes."""
        keys = list(map(label_key, names_in(row)))
        is_filled = all(re.search(r"[^\W\d]", keys[column]) for column in [*numeric, *few])
        return is_filled and all(counts[column][keys[column]] == 1 for column in [*numeric, *few])

    headers = [
        place for place, row in enumerate(top[: _MOST_WIDE_TITLES + 1]) if may_be_header(row)
    ]
    if not (numeric or few) or not headers or not (place := headers[-1]):
        return 0
    if numeric or known[place] > known[0]:
        return place
    is_short = all(len(name.split()) <= _MOST_WORDS_IN_A_NAME for name in names_in(top[place]))
    if known[0] or headers[0] or not is_short:
        return 0
    raise UserError(
        f"Line {top[0].line} may be the header, or a title above the one on line "
        f"{top[place].line}. Name the columns as the header does, with --text-column and "
        "--label-column."
    )


def _is_scale(labels: set[str]) -> bool:
    """Whether whole numbers are too many, too far apart or too high to be plainly classes."""
    numbers = [int(label) for label in labels if re.fullmatch(r"-?\d+", label)]
    is_spread = len(numbers) > 4 and max(numbers) - min(numbers) > 2 * len(numbers)
    is_high = len(numbers) > _MOST_NUMBERED_CLASSES and min(numbers) > 1
    return is_spread or is_high or len(numbers) > _MOST_UNNAMED_CLASSES


def _are_numbers(cells: list[str]) -> bool:
    """A few stray cells do not make classes of scores. The reader then names their line."""
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > _MOSTLY * len(cells)


def _filled_cells(row: Row) -> int:
    return sum(bool(row.text(column, strict=False).strip()) for column in range(len(row.cells)))
