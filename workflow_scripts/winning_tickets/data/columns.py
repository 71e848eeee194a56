"""Finding the text and the label in a file's rows."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, islice

import pandas as pd

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.data.headers import (
    INDICATOR,
    USUAL_HEADERS,
    Wanted,
    candidates,
    columns_found,
    find_column,
    indicator_columns,
    names_in,
    setting_of,
    wanted_columns,
)
from winning_tickets.data.label_sets import INDICATORS, labels_in_cell, marked_classes
from winning_tickets.data.limits import MAX_TEXT_CHARACTERS, too_long
from winning_tickets.data.other_columns import check_second_text, check_spilled_cells
from winning_tickets.data.rows import MAX_TITLE_ROWS, Row
from winning_tickets.data.texts import TEXT_COLUMNS, text_columns
from winning_tickets.data.warnings import warn_of_data
from winning_tickets.errors import UserError
from winning_tickets.tasks.labels import label_key

log = logging.getLogger(__name__)

_SAMPLED_ROWS = 1000
# What GLUE's test files, whose labels are hidden, call their first column.
_ROW_NUMBERS = {"index", "idx", "id"}
_MAX_LABELS_SEARCHED = 100
_MERGED_ROWS_MESSAGE = (
    "The text that starts on line {line} {} hold further rows, after a stray quote. "
    "Mend it, or set data.quoting: false if quotes are plain text, true if not."
)
# Python strings take several times the memory of a DataFrame's, so rows are converted in batches.
_BATCH_ROWS = 50_000
_BATCHES_PER_LOG_LINE = 10


def labelled_texts(rows: Iterator[Row], raw: RawFile) -> pd.DataFrame:
    """The data rows: their line, and the cells that `raw` asks for, as they stand in the file."""
    wanted, top = wanted_columns(raw), list(islice(rows, _SAMPLED_ROWS))
    if not top:
        raise UserError("It has no rows. Check data.path.")
    # Skip title rows: the table starts at the first row that has the most of the wanted columns.
    first = max(range(len(top[: MAX_TITLE_ROWS + 1])), key=lambda i: columns_found(top[i], wanted))
    header, below = top[first], top[first + 1 :]
    if raw.task == "multi_label" and raw.label_column is None:
        wanted = _with_indicators(wanted, header, below)
    if raw.split in ("validation", "test") and _has_no_labels(header, wanted):
        raise UserError(unlabelled_split_message(raw.split, "has no column of labels"))
    columns = {key: find_column(header, key, column, below) for key, column in wanted.items()}
    _check_distinct(columns)

    rows = check_widths(chain(top[first:], rows), header)
    sample = list(islice(rows, _SAMPLED_ROWS + 1))
    rows = chain(sample, rows)
    texts = [key for key in TEXT_COLUMNS if key in columns]
    for key in texts:
        rows = check_spilled_cells(rows, header, columns[key], columns.values())
    table = _to_dataframe(rows, columns, raw)
    if has_header := _has_header(table, wanted, raw):
        table = table[1:]
    elif above := [row for row in top[:first] if len(row.cells) == len(header.cells)]:
        # The file has no header, so the skipped rows are data that lacks a text or a label.
        table = pd.concat([_to_dataframe(above, columns, raw), table])
    if table.empty:
        raise UserError("It has no rows of data. Check data.path.")
    if len(texts) == 1:
        check_second_text(sample, columns.values(), len(table))
    if raw.format is None and raw.quoting is None and "label" in columns:
        for key in texts:
            _check_no_merged_rows(table, key, label_is_last=columns["label"] > columns[key])
    found = ", ".join(f"{key} in column {column}" for key, column in columns.items())
    log.info("Data starts on line %d: %s", table["line"].iloc[0], found)

    if marks := [key for key in columns if key.startswith(INDICATOR)]:
        table = table.reset_index(drop=True)
        names = [header.text(columns[key]) if has_header else str(columns[key]) for key in marks]
        listed = marked_classes(table[marks].set_axis(names, axis="columns"), table["line"])
        table = table.drop(columns=marks).assign(label=listed)
    elif raw.label:
        table = table.assign(label=raw.label)
    if raw.format not in ("lines", "folder"):
        places = [columns[key] for key in texts]
        named = [(has_header and names_in(header)[place]) or place for place in places]
        table.attrs["layout"] = {"text_columns": named, "table_width": len(header.cells)}
    return table


def unlabelled_split_message(split: str, finding: str) -> str:
    return (
        f"The {split} file {finding}, so it cannot score a model. If its labels are hidden, as "
        "GLUE's are, let the dev file take its place: data.path: {train: train.tsv, test: "
        "dev.tsv}. A split that data.path does not name is drawn from the training file. To label "
        "this file afterwards, use `winning-tickets predict`. If it does have labels, check "
        "data.label_column."
    )


def _with_indicators(wanted: dict[str, Wanted], header: Row, below: list[Row]) -> dict[str, Wanted]:
    """Without a column that lists the labels, each column of 0 and 1 is a class."""
    marks = indicator_columns(header, below)
    if not marks or set(candidates(header, wanted["label"])) - set(marks):
        return wanted
    others = {key: column for key, column in wanted.items() if key != "label"}
    taken = {place for column in others.values() for place in candidates(header, column)}
    names = [names_in(header)[place] for place in marks if place not in taken]
    unread = [n for place, n in enumerate(names_in(header)) if place not in (*marks, *taken)]
    warn_of_data(
        f"These columns of 0 and 1 are read as the classes: {', '.join(names)}. Not read: "
        f"{', '.join(unread) or 'none'}. List them in data.label_column to confirm or change that."
    )
    return others | {INDICATOR + name: name for name in names}


def _has_no_labels(header: Row, wanted: dict[str, Wanted]) -> bool:
    text = candidates(header, wanted["text"])
    labels = [
        place
        for key, column in wanted.items()
        if key == "label" or key.startswith(INDICATOR)
        for place in candidates(header, column)
    ]
    # Positions that suit the training file point elsewhere in a file that has lost a column.
    has_moved = names_in(header)[0] in _ROW_NUMBERS and (
        labels == [0] or (not text and isinstance(wanted["text"], int))
    )
    return has_moved or (bool(text) and not labels)


def _check_distinct(columns: dict[str, int]) -> None:
    for one, other in combinations(columns, 2):
        # A pair's rows may be grouped by one of their texts, such as the question.
        if columns[one] == columns[other] and other not in ("group", "order"):
            if setting_of(one) == setting_of(other):
                raise UserError(f"{setting_of(one)} names one column twice. Name each once.")
            raise UserError(
                f"{setting_of(one)} and {setting_of(other)} are one column. Change one."
            )


def _has_header(table: pd.DataFrame, wanted: dict[str, Wanted], raw: RawFile) -> bool:
    first = table.iloc[0]
    if first["line"] == 0 or not all(isinstance(column, int) for column in wanted.values()):
        return True
    # pandas writes the header 0, 1, ... for a table whose columns have no names.
    if all(first[key] == str(position) for key, position in wanted.items()):
        return True
    if marks := [key for key in wanted if key.startswith(INDICATOR)]:
        return any(label_key(first[key]) not in INDICATORS for key in marks)
    if "label" not in wanted:
        return first["text"].strip().casefold() in USUAL_HEADERS["text"]
    # With columns given by position, the first row is a header if no other row has its label.
    own, others = [first["label"]], table["label"][1:].unique().tolist()
    if raw.task == "regression" and re.fullmatch(r"[-+\d.,eE\s]*", first["label"]):
        return False
    if raw.task == "multi_label":
        own = labels_in_cell(first["label"])
        others = [label for cell in others for label in labels_in_cell(cell)]
    return bool(own) and set(map(label_key, own)).isdisjoint(map(label_key, others))


def _check_no_merged_rows(table: pd.DataFrame, column: str, label_is_last: bool) -> None:
    """Detect rows that two stray quotes have merged into one text, which is still valid CSV."""
    labels = "|".join(map(re.escape, filter(None, table["label"].unique()[:_MAX_LABELS_SEARCHED])))
    if not labels:
        return
    # A label between a separator and a line break looks like the boundary of two rows.
    boundary = rf"[,;\t](?:{labels})\n" if label_is_last else rf"\n(?:{labels})[,;\t]"
    multiline = table[table[column].str.contains("\n")]
    doubtful = []
    for line, text in zip(multiline["line"], multiline[column], strict=True):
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


def check_widths(rows: Iterable[Row], first: Row) -> Iterator[Row]:
    for row in rows:
        if len(row.cells) != len(first.cells):
            raise UserError(
                f"Line {row.line} has {len(row.cells)} columns, but line {first.line} has "
                f"{len(first.cells)}. Put quotes round a text that holds the separator, "
                "or set data.separator or data.quoting."
            )
        yield row


def _to_dataframe(rows: Iterable[Row], columns: dict[str, int], raw: RawFile) -> pd.DataFrame:
    may_be_list = "label" if raw.task == "multi_label" else None
    rows, parts = iter(rows), []
    while batch := list(islice(rows, _BATCH_ROWS)):
        cells = {
            key: [row.text(column, strict=key != may_be_list) for row in batch]
            for key, column in columns.items()
        }
        part = pd.DataFrame({"line": [row.line for row in batch], **cells})
        for column in text_columns(part):
            if (long := part[column].str.len() > MAX_TEXT_CHARACTERS).any():
                raise too_long(part["line"][long].iloc[0])
        parts.append(part)
        if len(parts) % _BATCHES_PER_LOG_LINE == 0:
            log.info("Read %d lines", batch[-1].line)
    return pd.concat(parts)
