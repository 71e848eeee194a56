"""From a file's rows to labelled texts."""

import logging
from collections import Counter

import pandas as pd

from winning_tickets.data.delimited import Row, read_rows
from winning_tickets.data.labels import class_names, label_key
from winning_tickets.errors import UserError
from winning_tickets.study.stages import RawFile

log = logging.getLogger(__name__)

_USUAL_HEADERS = {
    "text_column": {"text", "tweet", "sentence", "review", "comment", "content", "message"},
    "label_column": {"label", "sentiment", "class", "target", "polarity", "category"},
}
_MAX_TITLE_ROWS = 10


def read_labelled(content: bytes, raw: RawFile) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows with a text and a class, as id, text and label, and a count of the others.

    An id is the row's place among the file's data rows, so no setting changes it.
    """
    rows = read_rows(content, raw)
    if not rows:
        raise UserError("The data has no rows. Check data.path.")
    start, text_column, label_column = _layout(rows, raw)
    table = pd.DataFrame(
        [
            (i, row.cells[text_column], row.cells[label_column])
            for i, row in enumerate(rows[start:])
        ],
        columns=["id", "text", "label"],
    )
    empty = (table["text"].str.strip() == "") | (table["label"].str.strip() == "")
    table = table[~empty]

    renames = dict(raw.labels or ())
    names = class_names(table["label"].unique(), renames)
    if unused := set(renames) - set(map(label_key, names)):
        log.warning("data.labels: no row has the label %s", ", ".join(sorted(unused)))
    table = table.assign(label=table["label"].map(names))
    left_out = table["label"].isna()
    counts = {"read": len(empty), "empty": int(empty.sum()), "left_out": int(left_out.sum())}
    return table[~left_out], counts


def _layout(rows: list[Row], raw: RawFile) -> tuple[int, int, int]:
    """Where the data rows start, and the positions of the text and the label in them."""
    wanted = {"text_column": raw.text_column, "label_column": raw.label_column}
    top = rows[: _MAX_TITLE_ROWS + 1]
    first = next((i for i, row in enumerate(top) if _is_first(row, wanted)), 0)
    text, label = (_column(rows[first], key, setting) for key, setting in wanted.items())
    if text == label:
        raise UserError("data.text_column and data.label_column are one column. Change one.")
    _check_widths(rows[first:])

    # With columns given by position, a header shows by a label that no other row has.
    labels = Counter(label_key(row.cells[label]) for row in rows[first:])
    by_position = all(isinstance(setting, int) for setting in wanted.values())
    has_header = not by_position or labels[label_key(rows[first].cells[label])] == 1
    start = first + has_header
    if start == len(rows):
        raise UserError("The data has a header and no rows. Check data.path.")
    log.info(
        "Data starts on line %d: text in column %d, label in %d", rows[start].line, text, label
    )
    return start, text, label


def _candidates(row: Row, key: str, setting: int | str | None) -> list[int]:
    if isinstance(setting, int):
        return [setting] if setting < len(row.cells) else []
    names = _USUAL_HEADERS[key] if setting is None else {setting}
    return [i for i, cell in enumerate(row.cells) if cell.strip().casefold() in names]


def _is_first(row: Row, wanted: dict[str, int | str | None]) -> bool:
    """Whether the table can start at this row. A title above it lacks one of the two columns."""
    return all(
        any(row.cells[i].strip() for i in _candidates(row, key, setting))
        for key, setting in wanted.items()
    )


def _column(header: Row, key: str, setting: int | str | None) -> int:
    found = _candidates(header, key, setting)
    if len(found) == 1:
        return found[0]
    if found:
        problem = "more than one column could be meant"
    else:
        problem = "no column has a usual name" if setting is None else f"there is no {setting!r}"
    columns = ", ".join(f"{i} {cell[:30]!r}" for i, cell in enumerate(header.cells))
    raise UserError(
        f"data.{key}: {problem}. Line {header.line} has the columns {columns}. "
        f"Set data.{key} to a name, or to a position from 0."
    )


def _check_widths(rows: list[Row]) -> None:
    width = len(rows[0].cells)
    for row in rows:
        if len(row.cells) != width:
            raise UserError(
                f"Line {row.line} of the data has {len(row.cells)} columns, but line "
                f"{rows[0].line} has {width}. Put quotes round a text that holds the separator, "
                "or set data.separator or data.quoting."
            )
