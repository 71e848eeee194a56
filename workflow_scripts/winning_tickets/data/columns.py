"""Finding the text and the label in a file's rows."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pandas as pd

from winning_tickets.data.doubts import doubt
from winning_tickets.data.other_columns import watched
from winning_tickets.data.rows import MAX_TITLE_ROWS, Row
from winning_tickets.errors import UserError
from winning_tickets.labels import label_key
from winning_tickets.limits import MAX_TEXT_CHARACTERS, too_long
from winning_tickets.stages.inputs import RawFile

log = logging.getLogger(__name__)

Setting = int | str | None

USUAL_HEADERS = {
    "text": {"text", "tweet", "sentence", "review", "comment", "content", "message"},
    "label": {"label", "sentiment", "class", "target", "polarity", "category"},
}
_MANY_CLASSES = 100
_ROWS_IN_A_TEXT = (
    "The text that starts on line {line} {} hold further rows, after a stray quote. "
    "Mend it, or set data.quoting: false if quotes are plain text, true if not."
)
# Python's strings take several times the room of a table's, so only so many exist at once.
_ROWS_AT_ONCE = 50_000
_PARTS_A_REPORT = 10


def labelled_texts(rows: Iterator[Row], raw: RawFile) -> pd.DataFrame:
    """The data rows as line, text and label, each as typed."""
    wanted = {"text": raw.text_column} | ({} if raw.label else {"label": raw.label_column})
    top = list(islice(rows, MAX_TITLE_ROWS + 1))
    if not top:
        raise UserError("It has no rows. Check data.path.")
    # A title above the table lacks one of the columns.
    first = max(range(len(top)), key=lambda i: _columns_found(top[i], wanted))
    if raw.split in ("validation", "test") and _has_no_labels(top[first], wanted):
        raise UserError(unlabelled_split(raw.split, "has no column of labels"))
    columns = {key: _column(top[first], key, setting) for key, setting in wanted.items()}
    if columns["text"] == columns.get("label"):
        raise UserError("data.text_column and data.label_column are one column. Change one.")

    width = len(top[first].cells)
    rows = _as_wide(chain(top[first:], rows), top[first])
    table = _table(watched(rows, top[first], columns["text"], columns.values()), columns)
    if _has_header(table, wanted):
        table = table[1:]
    elif above := [row for row in top[:first] if len(row.cells) == width]:
        # With no header below them, these are no titles, but rows that lack a text or a label.
        table = pd.concat([_table(above, columns), table])
    if table.empty:
        raise UserError("It has no rows of data. Check data.path.")
    if raw.format is None and raw.quoting is None and "label" in columns:
        _check_no_rows_in_texts(table, label_is_last=columns["label"] > columns["text"])
    found = ", ".join(f"{key} in column {column}" for key, column in columns.items())
    log.info("Data starts on line %d: %s", table["line"].iloc[0], found)
    return table.assign(label=raw.label) if raw.label else table


def all_columns(rows: Iterator[Row], setting: Setting) -> tuple[pd.DataFrame, int]:
    """Every row of a table that needs no labels, and the place of its text column."""
    top = list(islice(rows, MAX_TITLE_ROWS + 1))
    if not any(row.cells for row in top):
        raise UserError("It has no rows.")
    first = max(
        range(len(top)),
        key=lambda i: (_columns_found(top[i], {"text": setting}), not top[i].is_blank),
    )
    column, width = _column(top[first], "text", setting), len(top[first].cells)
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
    # A blank line is an empty text if that is all that a row has, and else no row.
    kept = (row for row in below if width == 1 or len(row.cells) > 1 or not row.is_blank)
    filled = (row if row.cells else Row(row.line, [""]) for row in kept)
    table = pd.DataFrame(
        (
            [row.text(i, strict=i == column) for i in range(width)]
            for row in _as_wide(filled, top[first])
        ),
        columns=[top[first].text(i) if has_header else str(i) for i in range(width)],
        dtype="str",
    )
    return table, column


def unlabelled_split(split: str, finding: str) -> str:
    return (
        f"The {split} file {finding}, so it cannot score a model. Leave it out of data.path, and "
        f"split.{split} draws those rows from the training file. To label the file afterwards, "
        "use `winning-tickets predict`. If it does have labels, check data.label_column."
    )


def _has_no_labels(header: Row, wanted: dict[str, Setting]) -> bool:
    found = {key: _candidates(header, key, setting) for key, setting in wanted.items()}
    return bool(found["text"]) and not found["label"]


def _candidates(row: Row, key: str, setting: Setting) -> list[int]:
    if isinstance(setting, int):
        return [setting] if setting < len(row.cells) else []
    names = USUAL_HEADERS[key] if setting is None else {setting}
    return [i for i in range(len(row.cells)) if str(row.cells[i]).strip().casefold() in names]


def _columns_found(row: Row, wanted: dict[str, Setting]) -> int:
    return sum(
        row.line == 0 or any(str(row.cells[i]).strip() for i in _candidates(row, key, setting))
        for key, setting in wanted.items()
    )


def _column(header: Row, key: str, setting: Setting) -> int:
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


def _has_header(table: pd.DataFrame, wanted: dict[str, Setting]) -> bool:
    first = table.iloc[0]
    if first["line"] == 0 or not all(isinstance(setting, int) for setting in wanted.values()):
        return True
    # pandas numbers the columns of a table that has no names.
    if all(first[key] == str(position) for key, position in wanted.items()):
        return True
    if "label" not in wanted:
        return first["text"].strip().casefold() in USUAL_HEADERS["text"]
    # With columns given by position, a header shows by a label that no other row has.
    return label_key(first["label"]) not in map(label_key, table["label"][1:].unique())


def _check_no_rows_in_texts(table: pd.DataFrame, label_is_last: bool) -> None:
    """Two stray quotes join the rows between them into a text, and the file is still valid."""
    labels = "|".join(map(re.escape, filter(None, table["label"].unique()[:_MANY_CLASSES])))
    # Where one row would end and the next begin.
    border = rf"[,;\t](?:{labels})\n" if label_is_last else rf"\n(?:{labels})[,;\t]"
    long, doubtful = table[table["text"].str.contains("\n")], []
    for line, text in zip(long["line"], long["text"], strict=True):
        if not (labels and (borders := len(re.findall(border, text)))):
            continue
        breaks = len(re.findall("\n+", text))
        # 1,350 at the start of a line is more likely a number than a label and a text.
        is_number = breaks <= 2 and re.search(r"\n\d+,\d{3}\b", text)
        if 2 * borders >= breaks and not is_number:
            raise UserError(_ROWS_IN_A_TEXT.format("seems to", line=line))
        doubtful.append(line)
    if doubtful:
        doubt(_ROWS_IN_A_TEXT.format("may", line=doubtful[0]))


def _as_wide(rows: Iterable[Row], first: Row) -> Iterator[Row]:
    for row in rows:
        if len(row.cells) != len(first.cells):
            raise UserError(
                f"Line {row.line} has {len(row.cells)} columns, but line {first.line} has "
                f"{len(first.cells)}. Put quotes round a text that holds the separator, "
                "or set data.separator or data.quoting."
            )
        yield row


def _table(rows: Iterable[Row], columns: dict[str, int]) -> pd.DataFrame:
    rows, parts = iter(rows), []
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        cells = {key: [row.text(column) for row in some] for key, column in columns.items()}
        part = pd.DataFrame({"line": [row.line for row in some], **cells})
        if (long := part["text"].str.len() > MAX_TEXT_CHARACTERS).any():
            raise too_long(part["line"][long].iloc[0])
        parts.append(part)
        if len(parts) % _PARTS_A_REPORT == 0:
            log.info("Read %d lines", some[-1].line)
    return pd.concat(parts)
