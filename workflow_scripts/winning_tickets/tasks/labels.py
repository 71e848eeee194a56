"""When two labels are the same class, and the order of classes."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from winning_tickets.errors import UserError

# How spreadsheets, R and databases write a missing value, in lower case.
MISSING = frozenset({"na", "nan", "n/a", "#n/a", "null"})
_DASHES = frozenset({"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "?", "??", "???", ".", "_"})


def label_key(label: str) -> str:
    """Normalise a label for comparison: ignore case and outer spaces, and read 1.0 as 1."""
    # 1.000 is left alone, because it may mean a thousand.
    folded = unicodedata.normalize("NFC", label.strip().casefold())
    return re.sub(r"^\+?(-?\d+)(?:[.,](?:0{1,2}|0{4,}))?$", r"\1", folded)


def placeholders(labels: Iterable[str]) -> list[str]:
    """The labels that seem to mean no label, such as SNLI's `-`, as `label_key` spells them."""
    keys = set(map(label_key, labels))
    found = keys & (MISSING | _DASHES)
    others = keys - found
    if not all(re.search(r"\w", key) for key in others):
        # Beside `+`, a dash is a class.
        found -= _DASHES
    if all(len(key) == 2 and key.isalpha() for key in others):
        # Beside EU and AF, so is NA.
        found -= {"na"}
    return sorted(found)


def strip_trailing_zeros(key: str) -> str:
    return re.sub(r"^(-?\d*\.\d*[1-9])0+$", r"\1", key)


def class_names(labels: Iterable[str], renames: dict[str, str | None]) -> dict[str, str | None]:
    """Map each raw label to its class name, or to None if `renames` leaves it out."""
    spellings: dict[str, set[str]] = {}
    for label in labels:
        spellings.setdefault(label_key(label), set()).add(label)
    for key in spellings.keys() - renames.keys():
        # Merge 0.50 into 0.5 if both occur. Only below 1, since 3.10 may be the section after 3.9.
        short = strip_trailing_zeros(key)
        if short != key and short in spellings and abs(float(key)) < 1:
            spellings[short] |= spellings.pop(key)

    names: dict[str, str | None] = {}
    for key, typed in spellings.items():
        # A word keeps its capitals where the whole file agrees on them.
        words = {label.strip() for label in typed if label.strip().casefold() == key}
        default = words.pop() if len(words) == 1 else key
        names |= dict.fromkeys(typed, renames.get(key, default))
    return names


def as_cell(label: str | float | tuple[str, ...]) -> str | float:
    """Several classes go into one cell, with commas between them."""
    return ",".join(label) if isinstance(label, tuple) else label


def class_named(name: str, classes: Sequence[str], setting: str) -> str:
    """The class that a setting means by `name`."""
    for known in sorted(classes, key=lambda known: known != name):
        if label_key(known) == label_key(name):
            return known
    raise UserError(f"{setting}: {name} is no class. Choose from: {', '.join(classes)}.")


def sorted_classes(classes: Iterable[str]) -> list[str]:
    """Sort integers by value, then words alphabetically. In a binary task the last is positive."""

    def sort_key(name: str) -> tuple[float, str, str]:
        value = int(name) if re.fullmatch(r"-?\d+", name) else float("inf")
        return value, name.casefold(), name

    return sorted(set(classes), key=sort_key)
