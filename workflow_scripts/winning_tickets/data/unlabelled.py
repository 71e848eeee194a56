"""Reading texts that are to be labelled. Unlike in training, no row is dropped."""

import re
import sys
from pathlib import Path

import pandas as pd

from winning_tickets.data.columns import USUAL_HEADERS, all_columns
from winning_tickets.data.formats import read_rows
from winning_tickets.errors import UserError
from winning_tickets.limits import MAX_FILE_BYTES, MAX_TEXT_CHARACTERS, check_size
from winning_tickets.stages.inputs import RawFile
from winning_tickets.study.config import Data
from winning_tickets.study.raw_files import how_to_read

STANDARD_INPUT = "-"


def read_unlabelled(path: Path, data: Data, ids: bool) -> tuple[pd.DataFrame, pd.Series]:
    """The whole table as strings, and its text column. With `ids`, each line is `id,text`."""
    content = _read_bytes(path)
    is_table = data.text_column is not None or data.separator is not None
    if ids and is_table:
        raise UserError("--ids reads lines, not columns. Leave out --text-column and --separator.")
    # The name's extension selects the format.
    if ids:
        name = ""
    elif path.is_file():
        name = str(path)
    else:
        name = _stream_file_name(content)
    raw = RawFile("", str(path), **how_to_read(name, data, default_to_lines=not is_table))
    table, column = all_columns(read_rows(content, raw), raw.text_column)
    if ids:
        table, column = _split_off_ids(table["text"]), 1
    if table.empty:
        raise UserError("It has no rows to label.")
    texts = table.iloc[:, column]
    if (long := texts.str.len() > MAX_TEXT_CHARACTERS).any():
        raise UserError(
            f"Text {long.argmax() + 1} has over {MAX_TEXT_CHARACTERS:,} characters. Shorten it."
        )
    return table, texts


def _read_bytes(path: Path) -> bytes:
    if str(path) == STANDARD_INPUT:
        content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    elif path.exists() and not path.is_dir():
        check_size(path.stat().st_size)
        content = path.read_bytes()
    else:
        raise UserError("There is no such file.")
    check_size(len(content))
    return content


def _stream_file_name(content: bytes) -> str:
    """A pipe has no file extension, so make up a name for the format that its start suggests."""
    start = content[:10_000].decode("utf-8-sig", "ignore")
    if re.match(r'\[?\s*\{\s*"', start):
        return "stream.jsonl"
    cells = re.split("[,;\t]", start.partition("\n")[0].casefold())
    return "stream.csv" if USUAL_HEADERS["text"] & {cell.strip('"\r') for cell in cells} else ""


def _split_off_ids(lines: pd.Series) -> pd.DataFrame:
    if (lacking := ~lines.str.contains(",") & (lines.str.strip() != "")).any():
        raise UserError(
            f"Line {lacking.argmax() + 1} has no comma after its id. Mend it, or leave out --ids."
        )
    parts = (line.partition(",") for line in lines)
    return pd.DataFrame(
        ((id_, text) for id_, _, text in parts), columns=["id", "text"], dtype="str"
    )
