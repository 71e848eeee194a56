"""Reading a data set that is stored as a folder with one text per file."""

import warnings
from collections.abc import Iterator
from pathlib import Path

from winning_tickets.data.decoding import to_utf8
from winning_tickets.data.rows import Row
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.stages.inputs import RawFile
from winning_tickets.study.sources import text_files_in


def folder_rows(folder: Path, raw: RawFile) -> Iterator[Row]:
    """A text's class is the name of its subfolder, unless the whole folder is one class."""
    # Top-level files beside the class folders, such as a README, are not examples.
    names = [name for name in text_files_in(folder) if raw.label or "/" in name]
    nested = [] if raw.label else [name for name in names if name.count("/") > 1]
    if nested or not names:
        found = f"{nested[0]} lies deeper" if nested else "it has no such files"
        raise UserError(
            f"A folder is read as CLASS/FILE, with a text in each file, but {found}. For "
            "ready-made splits, name each: data.path: {train: data/train, test: data/test}."
        )
    yield Row(0, ["text", "label"])
    encoding_warnings = []
    for number, name in enumerate(names, start=1):
        with collected_warnings(name) as data_warnings:
            text = to_utf8((folder / name).read_bytes(), raw.encoding).decode()
        encoding_warnings += data_warnings
        yield Row(number, [text.removesuffix("\n"), name.partition("/")[0]])
    # One warning about a guessed encoding is enough for the whole folder.
    if encoding_warnings:
        warnings.warn(encoding_warnings[0], stacklevel=1)
