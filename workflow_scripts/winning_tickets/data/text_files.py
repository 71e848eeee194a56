"""A study's files without labels, as tables."""

from itertools import islice
from pathlib import Path

import pandas as pd

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.config.data import Reading
from winning_tickets.data.digests import file_source
from winning_tickets.data.texts import TEXT_COLUMNS, in_chunks
from winning_tickets.data.unlabelled import TrainedColumns, Unlabelled, read_unlabelled
from winning_tickets.errors import UserError

_ROWS_AT_ONCE, _SAMPLED_LINES = 50_000, 100


def read_texts(raw: RawFile, trained: TrainedColumns, is_a_table: bool = False) -> pd.DataFrame:
    """The columns text and perhaps text_pair. The attribute `layout` says where they stood."""
    path = Path(raw.path).expanduser()
    if not path.is_file() or file_source(path).sha256 != raw.sha256:
        raise UserError("It is gone, or has changed since the study was started. Start again.")
    reading = Reading(**{key: getattr(raw, key) for key in Reading.model_fields})
    file = read_unlabelled(path, reading, ids=False, trained=trained)
    file.count_rows()
    if len(file.names) == 1 and raw.text_column is None and (is_a_table or _has_tabs(file)):
        # With its label in the line, a held-out text would not be recognised.
        raise UserError(
            "It looks like a table, and would be read as whole lines. Set data.text_column."
        )
    texts = ([cells[column] for column in file.text_columns] for cells in file.rows())
    columns = TEXT_COLUMNS[: len(file.text_columns)]
    chunks = in_chunks(texts, _ROWS_AT_ONCE)
    table = pd.concat(pd.DataFrame(chunk, columns=columns, dtype="str") for chunk in chunks)
    if len(file.names) > 1:
        names = (file.names[column].strip().casefold() for column in file.text_columns)
        named = [int(name) if name.isdecimal() else name for name in names]
        table.attrs["layout"] = {"text_columns": named, "table_width": len(file.names)}
    return table


def _has_tabs(file: Unlabelled) -> bool:
    lines = [line for (line,) in islice(file.rows(), _SAMPLED_LINES)]
    return sum("\t" in line for line in lines) > len(lines) / 2
