"""The rows of a CSV or TSV file, each cell as typed."""

import csv
import logging
import re
from collections.abc import Iterator
from itertools import islice

import clevercsv

from winning_tickets.data.decoding import lines, to_utf8
from winning_tickets.data.rows import Row
from winning_tickets.errors import UserError
from winning_tickets.limits import MAX_TEXT_CHARACTERS, too_long
from winning_tickets.study.stages import RawFile

log = logging.getLogger(__name__)

_SAMPLE_BYTES, _SAMPLE_ROWS = 64_000, 1000
_FASTTEXT_LABELS = re.compile(r"\s*((?:__label__\S+\s*)+)(.*)", re.DOTALL)
_QUOTED_TSV_CELL = re.compile(rb'(?<![^\t\n])"(?:[^"]++|"")*+"(?![^\t\n])')


def delimited_rows(content: bytes, raw: RawFile) -> Iterator[Row]:
    utf8 = to_utf8(content, raw.encoding)
    csv.field_size_limit(MAX_TEXT_CHARACTERS)
    if _starts_lines_with_labels(utf8, raw):
        log.info("Reading each line as a label, a space and a text")
        return _labelled_lines(utf8)
    separator = raw.separator or _separator(utf8)
    quote = _quote(utf8, separator, raw.quoting)
    log.info("Reading with the separator %r and the quote %r", separator, quote)
    return _table_rows(utf8, separator, quote)


def _starts_lines_with_labels(utf8: bytes, raw: RawFile) -> bool:
    """As fastText's files do, and TREC's. A table's cells may be set apart by spaces too."""
    if raw.label or raw.text_column not in (None, 1) or raw.label_column not in (None, 0):
        return False
    if raw.separator is None:
        return bool(re.match(rb"\s*__label__[^\s,;]+ ", utf8))
    return raw.separator == " " and not _is_table(utf8, " ", '"')


def _labelled_lines(utf8: bytes) -> Iterator[Row]:
    yield Row(0, ["label", "text"])
    for number, line in enumerate(lines(utf8), start=1):
        if found := _FASTTEXT_LABELS.match(line):
            label, text = ",".join(found[1].replace("__label__", "").split()), found[2]
        else:
            label, _, text = line.strip().partition(" ")
        yield Row(number, [label, text.strip()])


def _table_rows(utf8: bytes, separator: str, quote: str | None) -> Iterator[Row]:
    reader = csv.reader(
        lines(utf8),
        delimiter=separator,
        quotechar=quote,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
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


def _quote(utf8: bytes, separator: str, setting: bool | str | None) -> str | None:
    if isinstance(setting, str):
        return setting
    if setting is None and not _is_table(utf8, separator, '"') and _is_table(utf8, separator, "'"):
        # Stray double quotes spoil a table too, so a cell in single quotes must be there.
        edge = re.escape(separator.encode()) + rb"\n"
        if re.search(rb"(?<![^%b])'[^'\n]*[%b]" % (edge, re.escape(separator.encode())), utf8):
            return "'"
    return '"' if setting or (setting is None and _has_quoting(utf8, separator)) else None


def _is_table(utf8: bytes, separator: str, quote: str) -> bool:
    """Whether the first rows are all of one width, of two cells or more."""
    try:
        rows = islice(_table_rows(utf8, separator, quote), _SAMPLE_ROWS)
        widths = {len(row.cells) for row in rows if not row.is_blank}
    except UserError:
        return False
    return len(widths) == 1 and widths != {1}


def _has_quoting(utf8: bytes, separator: str) -> bool:
    """Text has commas and semicolons, so only a file with tabs can do without quoting."""
    if separator != "\t":
        return True
    if b'"' in _QUOTED_TSV_CELL.sub(b"", utf8):
        return False
    # A cell with tabs and lines may be the rows between two stray quotes. Then all lines fit.
    spans_rows = any(b"\t" in cell and b"\n" in cell for cell in _QUOTED_TSV_CELL.findall(utf8))
    return not spans_rows or len({line.count("\t") for line in lines(utf8) if line.strip()}) > 1
