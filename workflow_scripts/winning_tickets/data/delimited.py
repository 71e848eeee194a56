"""From the bytes of a CSV or TSV file to its rows, each cell as typed."""

import csv
import io
import logging
import re
from typing import NamedTuple

import chardet
import clevercsv

from winning_tickets.errors import UserError
from winning_tickets.study.stages import RawFile

log = logging.getLogger(__name__)

_SAMPLE_CHARACTERS = 64_000
_MAX_CELL_CHARACTERS = 10_000_000
_QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*+"(?![^\t\n])')


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(content: bytes, raw: RawFile) -> list[Row]:
    """All rows that are not blank."""
    text = _decode(content, raw.encoding)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UserError(
            f"Line {line} of the data has a NUL character. Remove it or, if the file is not "
            "damaged, set data.encoding."
        )
    separator, quoting = _dialect(text, raw)
    log.info("Reading with the separator %r and quoting %s", separator, "on" if quoting else "off")

    csv.field_size_limit(_MAX_CELL_CHARACTERS)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        strict=True,
    )
    rows, line = [], 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"Line {line} of the data has a stray quote ({error}). Mend the line or, "
            "if quotes in this file are plain text, set data.quoting to false."
        ) from None
    return rows


def _decode(content: bytes, encoding: str | None) -> str:
    encoding = encoding or chardet.detect(
        content,
        max_bytes=len(content) + 1,
        prefer_superset=True,
        include_encodings=["utf-8", "utf-8-sig", "utf-16", "cp1252", "latin-1"],
    ).get("encoding")
    if encoding is None:
        raise UserError("The data is not text. Save it as CSV or TSV, or set data.encoding.")
    log.info("Reading as %s", encoding)
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except (UnicodeError, LookupError) as error:
        raise UserError(
            f"The data cannot be read as {encoding} ({error}). "
            "Set data.encoding to the file's, such as utf-8 or cp1252."
        ) from None


def _dialect(text: str, raw: RawFile) -> tuple[str, bool]:
    separators = [raw.separator] if raw.separator else [",", ";", "\t"]
    found = clevercsv.Detector().detect(text[:_SAMPLE_CHARACTERS], delimiters=separators)
    separator = raw.separator or (found and found.delimiter)
    if not separator:
        raise UserError(
            "Found no columns in the data. It needs a text and a label on each row; "
            "if it has them, set data.separator."
        )
    if raw.quoting is not None:
        return separator, raw.quoting
    # Text has commas and semicolons, so only a file with tabs can do without quoting. It shows
    # that by a quote outside any quoted cell.
    return separator, separator != "\t" or '"' not in _QUOTED_TSV_CELL.sub(_unless_rows, text)


def _unless_rows(cell: re.Match[str]) -> str:
    """What spans both tabs and lines is rows between two stray quotes, and not one cell."""
    return cell[0] if "\t" in cell[0] and "\n" in cell[0] else ""
