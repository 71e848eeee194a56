"""The rows of a CSV or TSV file, each cell as typed."""

import csv
import logging
import re
from collections.abc import Iterator

import clevercsv

from winning_tickets.data.decoding import lines, to_utf8
from winning_tickets.data.rows import Row
from winning_tickets.errors import UserError
from winning_tickets.limits import MAX_TEXT_CHARACTERS, too_long
from winning_tickets.study.stages import RawFile

log = logging.getLogger(__name__)

_SAMPLE_BYTES = 64_000
_QUOTED_TSV_CELL = re.compile(rb'(?<![^\t\n])"(?:[^"]++|"")*+"(?![^\t\n])')


def delimited_rows(content: bytes, raw: RawFile) -> Iterator[Row]:
    utf8 = to_utf8(content, raw.encoding)
    separator = raw.separator or _separator(utf8)
    quoting = _has_quoting(utf8, separator) if raw.quoting is None else raw.quoting
    log.info("Reading with the separator %r and quoting %s", separator, "on" if quoting else "off")

    csv.field_size_limit(MAX_TEXT_CHARACTERS)
    reader = csv.reader(
        lines(utf8),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(line) from None
        raise UserError(
            f"Line {line} has a stray quote ({error}). Mend the line or, "
            "if quotes in this file are plain text, set data.quoting to false."
        ) from None


def _separator(utf8: bytes) -> str:
    # It takes time by the square of a word's length, and no separator stands inside one.
    sample = re.sub(r"(\w{50})\w+", r"\1", utf8[:_SAMPLE_BYTES].decode(errors="ignore"))
    found = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t"])
    # It finds none in a file of one column.
    return (found and found.delimiter) or ","


def _has_quoting(utf8: bytes, separator: str) -> bool:
    """Text has commas and semicolons, so only a file with tabs can do without quoting."""
    if separator != "\t":
        return True
    if b'"' in _QUOTED_TSV_CELL.sub(b"", utf8):
        return False
    # A cell with tabs and lines may be the rows between two stray quotes. Then all lines fit.
    spans_rows = any(b"\t" in cell and b"\n" in cell for cell in _QUOTED_TSV_CELL.findall(utf8))
    return not spans_rows or len({line.count("\t") for line in lines(utf8) if line.strip()}) > 1
