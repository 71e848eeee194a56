"""Telling a file without labels from one with them, and where it has its texts."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.autoconfig.columns import USUAL_LABELS, Sample, refuse_half_a_pair
from winning_tickets.autoconfig.model import NamedModel
from winning_tickets.config.data import Data, Reading
from winning_tickets.config.values import listed
from winning_tickets.data.decoding import on_disk
from winning_tickets.data.formats import read_rows
from winning_tickets.data.headers import USUAL_HEADERS, names_in
from winning_tickets.data.label_sets import labels_in_cell
from winning_tickets.data.raw_files import how_to_read
from winning_tickets.data.rows import MAX_TITLE_ROWS, Row
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.tasks.labels import label_key, placeholders

# As --label-column, it says that no file has labels.
NO_COLUMN = "none"
_SAMPLED_LINES = 100


@dataclass(frozen=True)
class TextFile:
    """One of a user's files, with the options that it is to be read by."""

    path: str
    given: Data
    model: NamedModel

    def has_labels(self) -> bool:
        """A file that cannot be told counts as having them, so that its reader names the fault."""
        if self.given.label_column == NO_COLUMN:
            return False
        if not Path(self.path).expanduser().is_file():
            return True
        try:
            if self._has_bare_commas:
                return False
            sample = self._sample
        except UserError:
            return not self._may_be_lines
        return any(self._holds_labels(sample, column) for column in self._label_columns(sample))

    def is_mostly_blank(self) -> bool:
        """Whether a file with labels has them for only a few of its texts."""
        if not Path(self.path).expanduser().is_file():
            return False
        sample = self._sample
        filled = (len(sample.cells(column)) for column in self._label_columns(sample))
        return max(filled, default=len(sample.rows)) < len(sample.rows) / 2

    def reading(self) -> Json:
        """The keys of `Reading` for its texts alone."""
        settings = self.given.model_dump(include=set(Reading.model_fields), exclude_none=True)
        settings.pop("text_column", None)
        if not Path(self.path).expanduser().is_file():
            return settings
        if self._may_be_lines and not (self.given.has_pairs or self._has_columns()):
            return {key: settings[key] for key in settings.keys() & {"encoding"}}
        if self._has_bare_commas:
            return settings | {"text_column": 0, "separator": "\t"}
        sample = self._sample
        with collected_warnings(self.path):
            texts = self._text_columns(sample)
            if self.given.text_column is None and len(texts) == 1:
                refuse_half_a_pair(sample, texts, self._label_columns(sample), self.model)
        columns, _ = sample.settings_for(texts, [])
        if len(sample.first.cells) == 1:
            # A short first text is no header, unless it has one of the usual names.
            top = (names_in(row)[0] for row in (sample.first, *sample.rows[:MAX_TITLE_ROWS]))
            columns = [next((name for name in top if name in self._text_headers), 0)]
        return settings | {"text_column": columns if len(columns) > 1 else columns[0]}

    @property
    def _may_be_lines(self) -> bool:
        return bool(how_to_read(self.path, self.given, default_to_lines=True)["format"] == "lines")

    @property
    def _text_headers(self) -> set[int | str]:
        return {*USUAL_HEADERS["text"], *listed(self.given.text_column)}

    @cached_property
    def _has_bare_commas(self) -> bool:
        """A single column under its header is often saved with no quotes round its commas."""
        raw = self._as_table()
        if raw.format is not None or raw.separator:
            return False
        with collected_warnings(self.path):
            rows = read_rows(on_disk(Path(self.path).expanduser()), raw)
            names = names_in(next(rows, Row(1, [""])))
            is_header = len(names) == 1 and names[0] in self._text_headers
            return is_header and any(len(row.cells) > 1 for row in rows)

    def _as_table(self) -> RawFile:
        return RawFile("", self.path, **how_to_read(self.path, self.given, default_to_lines=False))

    def _has_columns(self) -> bool:
        """In a plain text file, a comma is part of the text."""
        raw = RawFile("", self.path, "lines", encoding=self.given.encoding)
        with collected_warnings(self.path):
            rows = islice(read_rows(on_disk(Path(self.path).expanduser()), raw), 1, _SAMPLED_LINES)
            lines = [row.text(0).casefold() for row in rows] or [""]
        has_header = self.given.text_column in lines[0].split(",")
        separated = sum((self.given.separator or "\t") in line for line in lines)
        return has_header or separated > len(lines) / 2

    @cached_property
    def _sample(self) -> Sample:
        columns = [*listed(self.given.text_column), *listed(self.given.label_column)]
        with collected_warnings(self.path):
            return Sample.of(self._as_table(), [c for c in columns if isinstance(c, str)])

    def _text_columns(self, sample: Sample) -> list[int]:
        named, width = listed(self.given.text_column), len(sample.first.cells)
        if width == 1 and not self.given.has_pairs:
            if not any(re.search(r"[^\W\d]", cell) for cell in sample.cells(0)):
                raise UserError("Its one column holds no texts. Name a file that has them.")
            return [0]
        if self.given.has_pairs and width == 2 and all(isinstance(c, int) for c in named):
            # Without the column of labels, the others have moved up.
            return [0, 1] if named[0] < named[1] else [1, 0]  # type: ignore[operator]
        if not named:
            return sample.text_columns(self.model.text_columns)
        places = list(map(sample.place_of, named))
        has_moved = isinstance(named[0], int) and not sample.holds_text(places[0])
        return sample.text_columns() if has_moved and len(places) == 1 else places

    def _label_columns(self, sample: Sample) -> list[int]:
        """Where its labels would be: in the columns that are named, or else in any likely one."""
        names, width = names_in(sample.first), len(sample.first.cells)
        named = listed(self.given.label_column)
        found = [
            sample.place_of(c) for c in named if (c < width if isinstance(c, int) else c in names)
        ]
        found = found or sample.named(USUAL_LABELS | self._classes)
        if found or named or width == 1:
            return found if width > 1 else []
        texts = sample.named(USUAL_HEADERS["text"])
        return [c for c in sample.other_labels(texts) if self._could_be_its_labels(sample, c)]

    def _holds_labels(self, sample: Sample, column: int) -> bool:
        keys = set(map(label_key, sample.cells(column)))
        # GLUE hides a label as -1.
        if not keys - {"-1", *placeholders(keys)}:
            return False
        return bool(keys & self._classes) or not sample.holds_text(column)

    def _could_be_its_labels(self, sample: Sample, column: int) -> bool:
        """Production texts come with other columns that have few values, such as a country."""
        keys = {label_key(name) for cell in sample.cells(column) for name in labels_in_cell(cell)}
        outputs = len(self.model.head.names) if self.model.head else 1
        are_numbers = all(key.strip("-").replace(".", "").isdecimal() for key in keys)
        return (
            bool(keys & self._classes)
            or len(keys) == max(outputs, 2)
            or (are_numbers and outputs == 1)
        )

    @property
    def _classes(self) -> frozenset[str]:
        names = self.model.head.names if self.model.head else []
        numbers = (name.removeprefix("LABEL_") for name in names)
        return frozenset(map(label_key, [*names, *numbers, *self.given.labels]))
