"""Reading to_label.csv again, after a person has filled it in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import pandas as pd

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.config.data import Reading
from winning_tickets.data.decoding import on_disk
from winning_tickets.data.formats import read_rows
from winning_tickets.data.headers import names_in
from winning_tickets.data.raw_files import how_to_read
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.tasks.labels import label_key, placeholders

# A spreadsheet may shorten a very long text.
_COMPARED_CHARACTERS = 1000


class Entry(NamedTuple):
    line: int
    id: str
    # None if that column was deleted.
    text: str | None
    label: str


def given_labels(
    files: Sequence[str],
    held_out: pd.DataFrame,
    classes: Sequence[str],
    renames: Mapping[str, str | None],
) -> pd.Series:
    """The class of each row that the files have, by its id in `held_out`. A blank is missing."""
    names: dict[str, str | None] = {label_key(re.sub("^LABEL_", "", n)): n for n in classes}
    names |= {label_key(name): name for name in classes}
    names |= {old: new and names.get(label_key(new)) for old, new in renames.items()}
    found: dict[int, str | None] = {}
    for file in files:
        with collected_warnings(file):
            entries = list(entries_in(Path(file).expanduser()))
            for entry, id_ in zip(entries, _ids(entries, held_out), strict=True):
                name, earlier = _class_of(entry, names, classes), found.get(id_)
                if name and earlier and name != earlier:
                    raise UserError(
                        f"Line {entry.line} labels the id {id_} as {name}, but it is {earlier} "
                        "elsewhere. Keep one of the two."
                    )
                found[id_] = name or earlier
    return pd.Series(found, dtype="str")


def entries_in(path: Path) -> Iterator[Entry]:
    if not path.is_file():
        raise UserError("It is gone. Put it back, or take it out of deployment.labelled.")
    raw = RawFile("", str(path), **how_to_read(str(path), Reading(), default_to_lines=False))
    rows = (row for row in read_rows(on_disk(path), raw) if not row.is_blank)
    header = next((names for names in map(names_in, rows) if {"id", "label"} <= set(names)), None)
    if header is None:
        raise UserError("It lacks the columns id and label. Fill in a copy of to_label.csv.")
    for row in rows:
        cells = {name: row.text(n) for n, name in enumerate(header[: len(row.cells)])}
        if len(row.cells) > len(header) and row.text(len(header)).strip():
            raise UserError(
                f"Line {row.line} has more cells than the header. Put quotes round its text, and "
                "its class into the column label."
            )
        yield Entry(row.line, cells.get("id", ""), cells.get("text"), cells.get("label", ""))


def _ids(entries: list[Entry], held_out: pd.DataFrame) -> list[int]:
    """A label for another text than its id's would give a wrong verdict, and nothing would show."""
    letters = held_out["text"].map(_letters)
    id_of = {text: int(id_) for id_, text in zip(letters.index, letters, strict=True) if text}
    keys = [label_key(entry.id) for entry in entries]
    given = [int(key) if key.isdecimal() else None for key in keys]
    found = [id_of.get(_letters(entry.text or "")) for entry in entries]
    # All ids move alike when the training file gains or loses rows.
    shifts = [b - a for a, b in zip(given, found, strict=True) if a is not None and b is not None]
    shift = mode(shifts) if shifts and shifts.count(mode(shifts)) > len(entries) / 2 else 0
    ids, changed = [], []
    for entry, own, by_text in zip(entries, given, found, strict=True):
        if own is None or own + shift not in letters.index:
            raise UserError(
                f"Line {entry.line} has the id {entry.id!r}, which no held-out text has. Label the "
                "to_label.csv of these very files, and leave its ids as they are."
            )
        ids.append(own + shift)
        if entry.text is not None and _letters(entry.text) != letters[ids[-1]]:
            if by_text is not None:
                raise _other_text(entry)
            # A spreadsheet may lose accents, and take a few texts for dates or numbers.
            changed += [entry] * (_in_ascii(entry.text) != _in_ascii(held_out["text"][ids[-1]]))
    if len(changed) > len(entries) / 2:
        raise _other_text(changed[0])
    return ids


def _other_text(entry: Entry) -> UserError:
    return UserError(
        f"Line {entry.line} has another text than its id {entry.id} stands for. The file is of "
        "other held-out files, or only some of its columns were sorted. Copy its labels into the "
        "current to_label.csv by their texts."
    )


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())[:_COMPARED_CHARACTERS]


def _in_ascii(text: str) -> str:
    return _letters(text.encode("ascii", "ignore").decode())


def _class_of(entry: Entry, names: dict[str, str | None], classes: Sequence[str]) -> str | None:
    key = label_key(entry.label)
    if key in names or not key or placeholders([key]):
        return names.get(key)
    raise UserError(
        f"Line {entry.line} has the label {entry.label!r}, which is none of the model's classes: "
        f"{', '.join(classes)}. Write one of them, leave it blank, or rename it with data.labels."
    )
