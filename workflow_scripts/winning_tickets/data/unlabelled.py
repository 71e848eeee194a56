"""Reading texts that are to be labelled. Unlike in training, no row is dropped."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from winning_tickets.data.columns import all_columns
from winning_tickets.data.formats import read_rows
from winning_tickets.data.headers import USUAL_HEADERS, USUAL_PAIRS
from winning_tickets.data.warnings import warn_of_data
from winning_tickets.errors import UserError
from winning_tickets.limits import MAX_FILE_BYTES, MAX_TEXT_CHARACTERS, check_size
from winning_tickets.stages.inputs import RawFile
from winning_tickets.study.data_settings import Data
from winning_tickets.study.raw_files import how_to_read
from winning_tickets.texts import TEXT_COLUMNS

STANDARD_INPUT = "-"
_GIVE_TWO_COLUMNS = "The model reads pairs of texts: give --text-column twice, for two columns."


def read_unlabelled(
    path: Path, data: Data, ids: bool, pair: Sequence[int | str] | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The whole table as strings, and its texts. With `ids`, each line is `id,text`.

    `pair` has the two columns that a model for pairs was trained on.
    """
    content = _read_bytes(path)
    is_table = data.text_column is not None or data.separator is not None or bool(pair)
    if data.has_pairs and not pair:
        raise UserError("The model reads single texts. Give --text-column once.")
    if ids and pair:
        raise UserError(f"--ids reads one text a line. {_GIVE_TWO_COLUMNS}")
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
    settings = [raw.text_column]
    if pair and not data.has_pairs:
        if data.text_column is not None:
            raise UserError(_GIVE_TWO_COLUMNS)
        # Positions are not taken over, since a file without labels has other ones.
        own = [tuple(pair)] if all(isinstance(name, str) for name in pair) else []
        settings = [*own, *USUAL_PAIRS]
    try:
        table, columns = all_columns(read_rows(content, raw), settings)
    except UserError as error:
        raise UserError(f"{error} {_GIVE_TWO_COLUMNS}" if pair else str(error)) from None
    names = [str(name) for name in table.columns[columns]]
    if pair and not data.has_pairs and [name.strip().casefold() for name in names] != list(pair):
        warn_of_data(
            f"{names[0]} is read as the first text, and {names[1]} as the second. If the model "
            "learnt them the other way round, give --text-column twice."
        )
    if ids:
        table, columns = _split_off_ids(table["text"]), [1]
    if table.empty:
        raise UserError("It has no rows to label.")
    texts = table.iloc[:, columns].set_axis(TEXT_COLUMNS[: len(columns)], axis="columns")
    for _, cells in texts.items():
        if (long := cells.str.len() > MAX_TEXT_CHARACTERS).any():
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
