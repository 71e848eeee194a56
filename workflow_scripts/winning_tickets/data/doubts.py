"""What looks wrong in the data, but may be meant. Each doubt is a Python warning."""

import re
import unicodedata
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from string import punctuation, whitespace

import pandas as pd

from winning_tickets.data.duplicates import text_keys
from winning_tickets.errors import UserError
from winning_tickets.labels import label_key, without_last_zeros

_MANY_CONFLICTS = 0.1
_MOST_NUMERIC_CLASSES = 20
# Unicode's punctuation and spaces, and the ASCII signs that it counts as symbols.
_WITHOUT_PUNCTUATION = dict.fromkeys(
    code
    for code in range(0x10000)
    if unicodedata.category(chr(code))[0] in "PZ" or chr(code) in punctuation + whitespace
)
_ASCII_PUNCTUATION = (punctuation + whitespace).encode()


class DataWarning(UserWarning):
    def __init__(self, message: str, **rows: int) -> None:
        """`rows` are counts for the data card."""
        super().__init__(message)
        self.rows = rows


def doubt(message: str, **rows: int) -> None:
    warnings.warn(DataWarning(message, **rows), stacklevel=2)


@contextmanager
def collected_doubts(file: str | None = None) -> Iterator[list[DataWarning]]:
    """The list is filled when the block ends. An error gets them too, since they may explain it."""
    doubts: list[DataWarning] = []
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as caught:
        try:
            yield doubts
        except UserError as error:
            said = [str(w.message) for w in caught if w.category is DataWarning]
            raise UserError(
                "\n".join([f"{file}: {error}" if file else str(error), *said])
            ) from None
    for found in caught:
        if isinstance(found.message, DataWarning):
            named = f"{file}: {found.message}" if file else str(found.message)
            doubts.append(DataWarning(named, **found.message.rows))


def doubt_classes(classes: Collection[str]) -> None:
    """Whether the labels belong to another task than one class for each text."""
    keys = set(map(label_key, classes))
    for name in classes:
        parts = [part for part in re.split(r"[,;|\[\]'\"]", name) if part.strip()]
        if len(parts) > 1 and keys.issuperset(map(label_key, parts)):
            doubt(
                f"The label {name!r} looks like several labels of one text, but each combination "
                "is read as a class of its own. Give each text one label, or rename or leave out "
                "the combinations with data.labels."
            )
            break
    if padded := sorted(k for k in keys if k != without_last_zeros(k) in keys):
        doubt(
            f"{padded[0]} and {without_last_zeros(padded[0])} are read as two classes. "
            "If they are one, rename one of them in data.labels, in quotes."
        )
    numbers = [key for key in keys if re.fullmatch(r"-?\d*[.,]?\d+", key)]
    has_fractions = any(re.search("[.,]", number) for number in numbers)
    if len(numbers) == len(keys) > _MOST_NUMERIC_CLASSES and has_fractions:
        doubt(
            f"The {len(keys)} labels look like scores, but each is read as a class of its own. "
            "Round them to a few classes, or set data.label_column to another column."
        )


def doubt_conflicts(conflicting: int, rows: int) -> None:
    if conflicting > _MANY_CONFLICTS * rows:
        doubt(
            f"{conflicting:,} of {rows:,} rows are dropped, since their text has another label "
            "elsewhere. If the file has a row for each annotator, keep one for each text, with "
            "the majority's label. Else check data.text_column and data.label_column."
        )


def shared_test_texts(splits: dict[str, pd.DataFrame]) -> dict[str, int]:
    """The test rows that are less new to a model than they seem."""
    in_validation = text_keys(splits["test"]).isin(text_keys(splits["validation"]))
    test = list(map(_bare, splits["test"]["text"]))
    in_training = set(filter(None, test)).intersection(map(_bare, splits["train"]["text"]))
    return {
        "test_equal_to_validation": int(in_validation.sum()),
        "test_like_training": sum(text in in_training for text in test),
    }


def _bare(text: str) -> str:
    if text.isascii():
        # Several times as fast, which counts for millions of rows.
        return text.encode().lower().translate(None, _ASCII_PUNCTUATION).decode()
    return text.lower().translate(_WITHOUT_PUNCTUATION)
