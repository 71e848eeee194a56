"""From labels as a file spells them to classes."""

from collections.abc import Iterable

import pandas as pd
from pandas.api.extensions import ExtensionArray

from winning_tickets.data.warnings import warn_of_data
from winning_tickets.tasks.labels import class_names, label_key, placeholders, sorted_classes
from winning_tickets.tasks.regression import SCORE


def named_classes(labels: Iterable[str], renames: dict[str, str | None]) -> dict[str, str | None]:
    """`class_names`, with warnings of what the user may not have meant."""
    names = class_names(labels, renames)
    if unused := set(renames) - set(map(label_key, names)):
        warn_of_data(f"data.labels: no row has the label {', '.join(sorted(unused))}.")
    for label in placeholders(filter(None, names.values())):
        warn_of_data(
            f"{label!r} is read as a class. If it means no label, map it to null, with "
            f'data.labels: {{"{label}": null}}.'
        )
    for label, name in names.items():
        if (key := label_key(label)) not in renames and key != label_key(str(name)):
            warn_of_data(
                f"The label {key} is read as {name}. To keep it apart, rename it in data.labels."
            )
    return names


def no_labels(rows: int) -> ExtensionArray:
    """The column `label` of rows from a file that has none."""
    return pd.array([None] * rows, dtype="str")


def class_sizes(labels: pd.Series) -> dict[str, int]:
    """The rows of each class, whether a row has one class or a tuple of them."""
    sizes = labels.explode().value_counts().sort_index()
    return {str(name): int(rows) for name, rows in sizes.items()}


def classes_in(labels: pd.Series) -> list[str]:
    """The names of a model's outputs for these labels."""
    return [SCORE] if labels.dtype == float else sorted_classes(class_sizes(labels))
