"""When two labels are the same class, and the order of classes."""

import re
import unicodedata
from collections.abc import Iterable


def label_key(label: str) -> str:
    """Equal for labels that differ only in case, in spaces round them, or as 1 and 1.0 do."""
    # Not 1.000, which may be a thousand.
    folded = unicodedata.normalize("NFC", label.strip().casefold())
    return re.sub(r"^\+?(-?\d+)(?:[.,](?:0{1,2}|0{4,}))?$", r"\1", folded)


def without_last_zeros(key: str) -> str:
    return re.sub(r"^(-?\d*\.\d*[1-9])0+$", r"\1", key)


def class_names(labels: Iterable[str], renames: dict[str, str | None]) -> dict[str, str | None]:
    """The class of each label as typed, or None for one that is left out."""
    spellings: dict[str, set[str]] = {}
    for label in labels:
        spellings.setdefault(label_key(label), set()).add(label)
    for key in spellings.keys() - renames.keys():
        # 0.50 is 0.5, where the file has both. But 3.10 may be the section after 3.9.
        if (short := without_last_zeros(key)) != key and short in spellings and abs(float(key)) < 1:
            spellings[short] |= spellings.pop(key)

    names: dict[str, str | None] = {}
    for key, typed in spellings.items():
        # A word keeps its capitals where the whole file agrees on them.
        words = {label.strip() for label in typed if label.strip().casefold() == key}
        names |= dict.fromkeys(typed, renames.get(key, words.pop() if len(words) == 1 else key))
    return names


def in_order(classes: Iterable[str]) -> list[str]:
    """Whole numbers by value, then words by the alphabet. Of two classes, the last is positive."""

    def place(name: str) -> tuple[float, str, str]:
        return int(name) if re.fullmatch(r"-?\d+", name) else float("inf"), name.casefold(), name

    return sorted(set(classes), key=place)
