"""Reading CSV, TSV and fastText files. Every cell stays a string."""

import csv
import logging
import re
from collections.abc import Iterator
from itertools import islice

import clevercsv

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.data.decoding import Opener, TextFile
from winning_tickets.data.limits import MAX_TEXT_CHARACTERS, too_long
from winning_tickets.data.rows import MAX_TITLE_ROWS, Row
from winning_tickets.errors import UserError

log = logging.getLogger(__name__)

_SAMPLED_CHARACTERS = 64_000
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*+"(?![^\t\n])')


def delimited_rows(open_bytes: Opener, raw: RawFile) -> Iterator[Row]:
    file = TextFile.checked(open_bytes, raw.encoding)
    csv.field_size_limit(MAX_TEXT_CHARACTERS)
    if _starts_lines_with_labels(file, raw):
        log.info("Reading each line as a label, a space and a text")
        return _labelled_lines(file)
    separator = raw.separator or _detect_separator(file)
    quote = _quote_character(file, separator, raw.quoting)
    log.info("Reading with the separator %r and the quote %r", separator, quote)
    return _table_rows(file, separator, quote)


def _starts_lines_with_labels(file: TextFile, raw: RawFile) -> bool:
    """Whether lines are `label text`, as in fastText and TREC files, and not rows of a table."""
    if raw.label or raw.text_column not in (None, 1) or raw.label_column not in (None, 0):
        return False
    if raw.separator is not None:
        return raw.separator == " " and not _is_table(file, " ", '"')
    if not _FASTTEXT_LABEL.match(start := file.read(1000).lstrip()):
        return False
    has_columns = raw.text_column is not None and _is_table(file, _detect_separator(file), None)
    return not has_columns and not re.match(r"__label__\w+[,;\t]", start)


def _labelled_lines(file: TextFile) -> Iterator[Row]:
    yield Row(0, ["label", "text"])
    for number, line in enumerate(file.lines(), start=1):
        if labels := _FASTTEXT_LABEL.findall(line):
            label, text = ",".join(labels), _FASTTEXT_LABEL.sub("", line)
        else:
            label, _, text = line.strip().partition(" ")
        yield Row(number, [label, text.strip()])


def _table_rows(file: TextFile, separator: str, quote: str | None) -> Iterator[Row]:
    reader = csv.reader(
        file.lines(),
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


def _detect_separator(file: TextFile) -> str:
    # CleverCSV takes quadratic time in a word's length, so long words are truncated.
    sample = re.sub(r"(\w{50})\w+", r"\1", file.read(_SAMPLED_CHARACTERS))
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t"])
    # CleverCSV finds no delimiter in a one-column file.
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _quote_character(file: TextFile, separator: str, setting: bool | str | None) -> str | None:
    if isinstance(setting, str):
        return setting
    if setting is not None:
        return '"' if setting else None
    if _needs_single_quotes(file, separator):
        return "'"
    return '"' if _has_quoting(file, separator) else None


def _needs_single_quotes(file: TextFile, separator: str) -> bool:
    """Apostrophes are common in text, so they count as quotes only if nothing else parses."""
    edge = re.escape(separator)
    cell = rf"(?<![^{edge}\n])'[^\n]{{,2000}}?{edge}[^\n]{{,2000}}?'(?![^{edge}\n])"
    if not re.search(cell, file.read(_SAMPLED_CHARACTERS)):
        return False
    parses_otherwise = any(_is_table(file, separator, quote) for quote in ('"', None))
    return not parses_otherwise and _is_table(file, separator, "'")


def _is_table(file: TextFile, separator: str, quote: str | None) -> bool:
    """Whether all rows below any title rows have the same number of cells, and at least two."""
    try:
        widths = (len(row.cells) for row in _table_rows(file, separator, quote) if not row.is_blank)
        top = list(islice(widths, 2 * MAX_TITLE_ROWS))
        below_titles = {*top[len(top) // 2 :], *widths}
    except UserError:
        return False
    if len(below_titles) != 1:
        return False
    # A title row may be wider than the table only if spaces separate the cells.
    return top[-1] > 1 and (separator == " " or top[-1] == max(top))


def _has_quoting(file: TextFile, separator: str) -> bool:
    """Whether `"` quotes cells. Texts contain commas and semicolons, so only TSV can do without."""
    if separator != "\t":
        return True
    spans_rows = False
    for row in _between_quotes(file):
        if '"' in _QUOTED_TSV_CELL.sub("", row):
            return False
        spans_rows |= any("\t" in cell and "\n" in cell for cell in _QUOTED_TSV_CELL.findall(row))
    # A quoted cell with tabs and line breaks may really be the rows between two stray quotes.
    # That is assumed if every line of the file has the same number of tabs.
    return not spans_rows or len({line.count("\t") for line in file.lines() if line.strip()}) > 1


def _between_quotes(file: TextFile) -> Iterator[str]:
    """Each line that has quotes, together with the next ones for as long as one of them is open."""
    row, is_open = "", False
    for line in file.lines():
        if is_open or '"' in line:
            row, is_open = row + line, is_open != line.count('"') % 2
            if not is_open or len(row) > 4 * MAX_TEXT_CHARACTERS:
                yield row
                row, is_open = "", False
    yield row
