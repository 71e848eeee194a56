"""Reading CSV, TSV and fastText files. Every cell stays a string."""

import csv
import logging
import re
from collections.abc import Iterator

import clevercsv

from winning_tickets.data.decoding import lines, to_utf8
from winning_tickets.data.rows import MAX_TITLE_ROWS, Row
from winning_tickets.errors import UserError
from winning_tickets.limits import MAX_TEXT_CHARACTERS, too_long
from winning_tickets.stages.inputs import RawFile

log = logging.getLogger(__name__)

_SAMPLE_BYTES = 64_000
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_QUOTED_TSV_CELL = re.compile(rb'(?<![^\t\n])"(?:[^"]++|"")*+"(?![^\t\n])')


def delimited_rows(content: bytes, raw: RawFile) -> Iterator[Row]:
    utf8 = to_utf8(content, raw.encoding)
    csv.field_size_limit(MAX_TEXT_CHARACTERS)
    if _starts_lines_with_labels(utf8, raw):
        log.info("Reading each line as a label, a space and a text")
        return _labelled_lines(utf8)
    separator = raw.separator or _detect_separator(utf8)
    quote = _quote_character(utf8, separator, raw.quoting)
    log.info("Reading with the separator %r and the quote %r", separator, quote)
    return _table_rows(utf8, separator, quote)


def _starts_lines_with_labels(utf8: bytes, raw: RawFile) -> bool:
    """Whether lines are `label text`, as in fastText and TREC files, and not rows of a table."""
    if raw.label or raw.text_column not in (None, 1) or raw.label_column not in (None, 0):
        return False
    if raw.separator is not None:
        return raw.separator == " " and not _is_table(utf8, " ", '"')
    if not _FASTTEXT_LABEL.match(utf8[:1000].decode(errors="ignore").lstrip()):
        return False
    has_columns = raw.text_column is not None and _is_table(utf8, _detect_separator(utf8), None)
    return not has_columns and not re.match(rb"\s*__label__\w+[,;\t]", utf8)


def _labelled_lines(utf8: bytes) -> Iterator[Row]:
    yield Row(0, ["label", "text"])
    for number, line in enumerate(lines(utf8), start=1):
        if labels := _FASTTEXT_LABEL.findall(line):
            label, text = ",".join(labels), _FASTTEXT_LABEL.sub("", line)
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


def _detect_separator(utf8: bytes) -> str:
    # CleverCSV takes quadratic time in a word's length, so long words are truncated.
    sample = re.sub(r"(\w{50})\w+", r"\1", utf8[:_SAMPLE_BYTES].decode(errors="ignore"))
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t"])
    # CleverCSV finds no delimiter in a one-column file.
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _quote_character(utf8: bytes, separator: str, setting: bool | str | None) -> str | None:
    if isinstance(setting, str):
        return setting
    if setting is not None:
        return '"' if setting else None
    if _needs_single_quotes(utf8, separator):
        return "'"
    return '"' if _has_quoting(utf8, separator) else None


def _needs_single_quotes(utf8: bytes, separator: str) -> bool:
    """Apostrophes are common in text, so they count as quotes only if nothing else parses."""
    edge = re.escape(separator.encode())
    cell = rb"(?<![^%b\n])'[^\n]{,2000}?%b[^\n]{,2000}?'(?![^%b\n])" % (edge, edge, edge)
    if not re.search(cell, utf8[:_SAMPLE_BYTES]):
        return False
    parses_otherwise = any(_is_table(utf8, separator, quote) for quote in ('"', None))
    return not parses_otherwise and _is_table(utf8, separator, "'")


def _is_table(utf8: bytes, separator: str, quote: str | None) -> bool:
    """Whether all rows below any title rows have the same number of cells, and at least two."""
    try:
        widths = [len(row.cells) for row in _table_rows(utf8, separator, quote) if not row.is_blank]
    except UserError:
        return False
    if not widths:
        return False
    titles = min(MAX_TITLE_ROWS, len(widths) // 2)
    # A title row may be wider than the table only if spaces separate the cells.
    titles_fit = separator == " " or widths[-1] == max(widths)
    return len(set(widths[titles:])) == 1 and widths[-1] > 1 and titles_fit


def _has_quoting(utf8: bytes, separator: str) -> bool:
    """Whether `"` quotes cells. Texts contain commas and semicolons, so only TSV can do without."""
    if separator != "\t":
        return True
    if b'"' in _QUOTED_TSV_CELL.sub(b"", utf8):
        return False
    # A quoted cell with tabs and line breaks may really be the rows between two stray quotes.
    # That is assumed if every line of the file has the same number of tabs.
    spans_rows = any(b"\t" in cell and b"\n" in cell for cell in _QUOTED_TSV_CELL.findall(utf8))
    return not spans_rows or len({line.count("\t") for line in lines(utf8) if line.strip()}) > 1
