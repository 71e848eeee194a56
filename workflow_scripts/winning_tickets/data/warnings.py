"""Warnings about data that looks wrong but may be intended."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import pandas as pd

from winning_tickets.data.duplicates import text_keys, twin_keys
from winning_tickets.errors import UserError
from winning_tickets.tasks.labels import label_key, strip_trailing_zeros

_MAX_CONFLICT_FRACTION = 0.1
_MAX_NUMERIC_CLASSES = 20


class DataWarning(UserWarning):
    def __init__(self, message: str, **rows: int) -> None:
        """`rows` holds counts of the affected rows, which the data card reports."""
        super().__init__(message)
        self.rows = rows


def warn_of_data(message: str, **rows: int) -> None:
    warnings.warn(DataWarning(message, **rows), stacklevel=2)


@contextmanager
def collected_warnings(file: str | None = None) -> Iterator[list[DataWarning]]:
    """Collect the block's data warnings in a list, which is filled when the block ends.

    If the block raises a UserError, the warnings are appended to it, as they may explain it.
    """
    data_warnings: list[DataWarning] = []
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as caught:
        try:
            yield data_warnings
        except UserError as error:
            messages = [str(w.message) for w in caught if w.category is DataWarning]
            raise UserError(
                "\n".join([f"{file}: {error}" if file else str(error), *messages])
            ) from None
    for found in caught:
        if isinstance(found.message, DataWarning):
            named = f"{file}: {found.message}" if file else str(found.message)
            data_warnings.append(DataWarning(named, **found.message.rows))


def warn_of_odd_classes(classes: Collection[str]) -> None:
    """Warn of labels that look multi-label, like regression scores, or like one number twice."""
    keys = set(map(label_key, classes))
    for name in classes:
        parts = [part for part in re.split(r"[,;|\[\]'\"]", name) if part.strip()]
        is_list = re.fullmatch(r"\[.*\]", name)
        if len(parts) > 1 and (is_list or keys.issuperset(map(label_key, parts))):
            warn_of_data(
                f"The label {name!r} looks like several labels of one text, but each combination "
                "is read as a class of its own. Set data.task: multi_label, or rename or leave out "
                "the combinations with data.labels."
            )
            break
    zero_padded = (key for key in keys if key != strip_trailing_zeros(key))
    if padded := sorted(key for key in zero_padded if strip_trailing_zeros(key) in keys):
        warn_of_data(
            f"{padded[0]} and {strip_trailing_zeros(padded[0])} are read as two classes. "
            "If they are one, rename one of them in data.labels, in quotes."
        )
    numbers = [key for key in keys if re.fullmatch(r"-?\d*[.,]?\d+", key)]
    has_fractions = any(re.search("[.,]", number) for number in numbers)
    all_numeric = len(numbers) == len(keys)
    if all_numeric and has_fractions and len(keys) > _MAX_NUMERIC_CLASSES:
        warn_of_data(
            f"The {len(keys)} labels look like scores, but each is read as a class of its own. "
            "Set data.task: regression, or set data.label_column to another column."
        )


def warn_of_conflicts(conflicting: int, rows: int) -> None:
    if conflicting > _MAX_CONFLICT_FRACTION * rows:
        warn_of_data(
            f"{conflicting:,} of {rows:,} rows are dropped, since their text has another label "
            "elsewhere. If the file has a row for each annotator, keep one for each text, with "
            "the majority's label. If it has a row for each of a text's labels, join them in "
            "one cell, and set data.task: multi_label. Else check data.text_column and "
            "data.label_column."
        )


def shared_test_texts(splits: dict[str, pd.DataFrame]) -> dict[str, int]:
    """Count the test texts that also occur in validation or, ignoring punctuation, in training."""
    in_validation = text_keys(splits["test"]).isin(text_keys(splits["validation"]))
    in_training = twin_keys(splits["test"]).isin(twin_keys(splits["train"]))
    return {
        "test_equal_to_validation": int(in_validation.sum()),
        "test_like_training": int(in_training.sum()),
    }
