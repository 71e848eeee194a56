"""Finding the text and the label in a file's rows."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pandas as pd

from winning_tickets.data.other_columns import check_second_text, check_spilled_cells
from winning_tickets.data.rows import MAX_TITLE_ROWS, Row
from winning_tickets.data.warnings import warn_of_data
from winning_tickets.errors import UserError
from winning_tickets.labels import label_key
from winning_tickets.limits import MAX_TEXT_CHARACTERS, too_long
from winning_tickets.stages.inputs import RawFile

log = logging.getLogger(__name__)

_SAMPLED_ROWS = 1000
# A column's position or name, or None to look for one of the usual headers.
ColumnSetting = int | str | None

USUAL_HEADERS = {
    "text": {"text", "tweet", "sentence", "review", "comment", "content", "message"},
    "label": {"label", "sentiment", "class", "target", "polarity", "category"},
}
_MAX_LABELS_SEARCHED = 100
_MERGED_ROWS_MESSAGE = (
    "The text that starts on line {line} {} hold further rows, after a stray quote. "
    "Mend it, or set data.quoting: false if quotes are plain text, true if not."
)
# Python strings take several times the memory of a DataFrame's, so rows are converted in batches.
_BATCH_ROWS = 50_000
_BATCHES_PER_LOG_LINE = 10


def labelled_texts(rows: Iterator[Row], raw: RawFile) -> pd.DataFrame:
    """The data rows, with the columns line, text and label. Texts and labels are left unchanged."""
    wanted = {"text": raw.text_column}
    if not raw.label:
        wanted["label"] = raw.label_column
    top = list(islice(rows, MAX_TITLE_ROWS + 1))
    if not top:
        raise UserError("It has no rows. Check data.path.")
    # Skip title rows: the table starts at the first row that has the most of the wanted columns.
    first = max(range(len(top)), key=lambda i: _columns_found(top[i], wanted))
    if raw.split in ("validation", "test") and _has_no_labels(top[first], wanted):
        raise UserError(unlabelled_split_message(raw.split, "has no column of labels"))
    columns = {key: _find_column(top[first], key, setting) for key, setting in wanted.items()}
    if columns["text"] == columns.get("label"):
        raise UserError("data.text_column and data.label_column are one column. Change one.")

    width = len(top[first].cells)
    rows = _check_widths(chain(top[first:], rows), top[first])
    sample = list(islice(rows, _SAMPLED_ROWS + 1))
    rows = check_spilled_cells(chain(sample, rows), top[first], columns["text"], columns.values())
    table = _to_dataframe(rows, columns)
    if _has_header(table, wanted):
        table = table[1:]
    elif above := [row for row in top[:first] if len(row.cells) == width]:
        # The file has no header, so the skipped rows are data that lacks a text or a label.
        table = pd.concat([_to_dataframe(above, columns), table])
    if table.empty:
        raise UserError("It has no rows of data. Check data.path.")
    check_second_text(sample, columns.values(), len(table))
    if raw.format is None and raw.quoting is None and "label" in columns:
        _check_no_merged_rows(table, label_is_last=columns["label"] > columns["text"])
    found = ", ".join(f"{key} in column {column}" for key, column in columns.items())
    log.info("Data starts on line %d: %s", table["line"].iloc[0], found)
    return table.assign(label=raw.label) if raw.label else table


def all_columns(rows: Iterator[Row], setting: ColumnSetting) -> tuple[pd.DataFrame, int]:
    """All rows and columns of an unlabelled table, and the index of its text column."""
    top = list(islice(rows, MAX_TITLE_ROWS + 1))
    if not any(row.cells for row in top):
        raise UserError("It has no rows.")
    first = max(
        range(len(top)),
        key=lambda i: (_columns_found(top[i], {"text": setting}), not top[i].is_blank),
    )
    column, width = _find_column(top[first], "text", setting), len(top[first].cells)
    name = top[first].text(column).strip().casefold()
    has_header = (
        top[first].line == 0 or not isinstance(setting, int) or name in USUAL_HEADERS["text"]
    )
    above = (row for row in top[:first] if len(row.cells) == width)
    if has_header and any(all(str(cell).strip() for cell in row.cells) for row in above):
        raise UserError(
            f"Line {top[first].line} looks like the header, but rows stand above it. Remove them "
            f"or, if the file has no header, set data.text_column to {column}."
        )
    below = chain(top[first + 1 :] if has_header else top, rows)
    # In a one-column file a blank line is an empty text. In a wider table it is skipped.
    kept = (row for row in below if width == 1 or len(row.cells) > 1 or not row.is_blank)
    filled = (row if row.cells else Row(row.line, [""]) for row in kept)
    table = pd.DataFrame(
        (
            [row.text(i, strict=i == column) for i in range(width)]
            for row in _check_widths(filled, top[first])
        ),
        columns=[top[first].text(i) if has_header else str(i) for i in range(width)],
        dtype="str",
    )
    return table, column


def unlabelled_split_message(split: str, finding: str) -> str:
    return (
        f"The {split} file {finding}, so it cannot score a model. Leave it out of data.path, and "
        f"split.{split} draws those rows from the training file. To label the file afterwards, "
        "use `winning-tickets predict`. If it does have labels, check data.label_column."
    )


def _has_no_labels(header: Row, wanted: dict[str, ColumnSetting]) -> bool:
    found = {key: _candidates(header, key, setting) for key, setting in wanted.items()}
    return bool(found["text"]) and not found["label"]


def _candidates(row: Row, key: str, setting: ColumnSetting) -> list[int]:
    if isinstance(setting, int):
        return [setting] if setting < len(row.cells) else []
    names = USUAL_HEADERS[key] if setting is None else {setting}
    return [i for i in range(len(row.cells)) if str(row.cells[i]).strip().casefold() in names]


def _columns_found(row: Row, wanted: dict[str, ColumnSetting]) -> int:
    return sum(
        row.line == 0 or any(str(row.cells[i]).strip() for i in _candidates(row, key, setting))
        for key, setting in wanted.items()
    )


def _find_column(header: Row, key: str, setting: ColumnSetting) -> int:
    found = _candidates(header, key, setting)
    if len(found) == 1:
        return found[0]
    if found:
        problem = "more than one column could be meant"
    else:
        problem = "no column has a usual name" if setting is None else f"there is no {setting!r}"
    columns = ", ".join(f"{i} {header.text(i)[:30]!r}" for i in range(len(header.cells)))
    fix = f"Set data.{key}_column to a name, or to a position from 0"
    fix += "; or, if these are not the file's columns, set data.separator"
    if len(header.cells) == 1:
        fix += "; or, for one file a class, see data.path in the manual"
    line = max(header.line, 1)
    raise UserError(f"data.{key}_column: {problem}. Line {line} has the columns {columns}. {fix}.")


def _has_header(table: pd.DataFrame, wanted: dict[str, ColumnSetting]) -> bool:
    first = table.iloc[0]
    if first["line"] == 0 or not all(isinstance(setting, int) for setting in wanted.values()):
        return True
    # pandas writes the header 0, 1, ... for a table whose columns have no names.
    if all(first[key] == str(position) for key, position in wanted.items()):
        return True
    if "label" not in wanted:
        return first["text"].strip().casefold() in USUAL_HEADERS["text"]
    # With columns given by position, the first row is a header if no other row has its label.
    return label_key(first["label"]) not in map(label_key, table["label"][1:].unique())


def _check_no_merged_rows(table: pd.DataFrame, label_is_last: bool) -> None:
    """Detect rows that two stray quotes have merged into one text, which is still valid CSV."""
    labels = "|".join(map(re.escape, filter(None, table["label"].unique()[:_MAX_LABELS_SEARCHED])))
    if not labels:
        return
    # A label between a separator and a line break looks like the boundary of two rows.
    boundary = rf"[,;\t](?:{labels})\n" if label_is_last else rf"\n(?:{labels})[,;\t]"
    multiline = table[table["text"].str.contains("\n")]
    doubtful = []
    for line, text in zip(multiline["line"], multiline["text"], strict=True):
        boundaries = len(re.findall(boundary, text))
        if not boundaries:
            continue
        line_breaks = len(re.findall("\n+", text))
        # 1,350 at the start of a line is more likely a number than a label and a text.
        is_number = line_breaks <= 2 and re.search(r"\n\d+,\d{3}\b", text)
        if 2 * boundaries >= line_breaks and not is_number:
            raise UserError(_MERGED_ROWS_MESSAGE.format("seems to", line=line))
        doubtful.append(line)
    if doubtful:
        warn_of_data(_MERGED_ROWS_MESSAGE.format("may", line=doubtful[0]))


def _check_widths(rows: Iterable[Row], first: Row) -> Iterator[Row]:
    for row in rows:
        if len(row.cells) != len(first.cells):
            raise UserError(
                f"Line {row.line} has {len(row.cells)} columns, but line {first.line} has "
                f"{len(first.cells)}. Put quotes round a text that holds the separator, "
                "or set data.separator or data.quoting."
            )
        yield row


def _to_dataframe(rows: Iterable[Row], columns: dict[str, int]) -> pd.DataFrame:
    rows, parts = iter(rows), []
    while batch := list(islice(rows, _BATCH_ROWS)):
        cells = {key: [row.text(column) for row in batch] for key, column in columns.items()}
        part = pd.DataFrame({"line": [row.line for row in batch], **cells})
        if (long := part["text"].str.len() > MAX_TEXT_CHARACTERS).any():
            raise too_long(part["line"][long].iloc[0])
        parts.append(part)
        if len(parts) % _BATCHES_PER_LOG_LINE == 0:
            log.info("Read %d lines", batch[-1].line)
    return pd.concat(parts)
