"""Reading a data set that is stored as a folder with one text per file."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.data import decoding
from winning_tickets.data.digests import text_files_in
from winning_tickets.data.rows import Row
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError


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
    files = {name: decoding.on_disk(folder / name) for name in names}
    encodings = dict.fromkeys(names, raw.encoding) if raw.encoding else _guessed_encodings(files)
    for number, name in enumerate(names, start=1):
        with collected_warnings(name):
            text = decoding.TextFile.checked(files[name], encodings[name]).read()
        yield Row(number, [text.removesuffix("\n"), name.partition("/")[0]])


def _guessed_encodings(files: Mapping[str, decoding.Opener]) -> dict[str, str]:
    """One text is too short to tell code pages apart, so those files are guessed together."""
    encodings, legacy = {}, {}
    for name, open_bytes in files.items():
        with collected_warnings(name), open_bytes() as file:
            encodings[name] = decoding.guessed_encoding(open_bytes)
            if not decoding.is_unicode(encodings[name]) and not (content := file.read()).isascii():
                legacy[name] = content
    if not legacy:
        return encodings
    shared, first = (
        decoding.guessed_encoding(decoding.in_memory(b"\n".join(legacy.values()))),
        next(iter(legacy)),
    )
    with collected_warnings(first) as doubts:
        decoding.TextFile.checked(files[first], shared).warn_of_guess()
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=1)
    return encodings | dict.fromkeys(legacy, shared)
