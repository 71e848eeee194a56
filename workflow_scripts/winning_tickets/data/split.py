"""Stratified, seeded splits."""

import hashlib

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from winning_tickets.data.columns import unlabelled_split_message
from winning_tickets.data.duplicates import drop_leaks
from winning_tickets.data.warnings import warn_of_conflicts
from winning_tickets.errors import UserError
from winning_tickets.labels import sorted_classes
from winning_tickets.settings.hashed import SPLITS, Split

_MAX_CLASSES_LISTED = 100


def make_splits(
    table: pd.DataFrame, split: Split, ready_made: list[str]
) -> tuple[dict[str, pd.DataFrame], dict[str, int]]:
    """Keep ready-made held-out splits whole; draw the others from deduplicated training rows."""
    _check_labels(table)
    is_train = table["split"] == "train"
    held_out = table[~is_train]
    splits = {name: held_out[held_out["split"] == name] for name in ready_made}
    _check_held_out(splits)
    train, dropped = drop_leaks(table[is_train], held_out)
    warn_of_conflicts(dropped["conflicting"], int(is_train.sum()))
    # `read_labelled` has already dropped and counted the empty rows.
    del dropped["empty"]

    fractions = {
        name: getattr(split, name) for name in ("test", "validation") if name not in ready_made
    }
    _check_sizes(table, train["label"], fractions)
    splits |= _split_rows(train, fractions, split.seed)
    return {name: splits[name][["id", "text", "label"]] for name in SPLITS}, dropped


def subsample(
    ids: NDArray[np.int64], labels: NDArray[np.int64], fraction: float, seed: int
) -> NDArray[np.intp]:
    """The indices of a stratified sample. For one seed, smaller samples nest in larger ones."""
    rank, class_size = _shuffled_ranks(ids, labels, f"subsample {seed}")
    return np.flatnonzero(rank < _row_count(class_size, fraction))


def _split_rows(
    table: pd.DataFrame, fractions: dict[str, float], seed: int
) -> dict[str, pd.DataFrame]:
    """Split every class by the same fractions, with at least one of its rows in each split."""
    labels = table["label"].factorize()[0]
    rank, class_size = _shuffled_ranks(table["id"].to_numpy(), labels, f"split {seed}")
    splits, start = {}, np.zeros(len(table))
    for name, fraction in fractions.items():
        end = start + _row_count(class_size, fraction)
        splits[name] = table[(start <= rank) & (rank < end)]
        start = end
    return splits | {"train": table[start <= rank]}


def _shuffled_ranks(
    ids: NDArray[np.int64], labels: NDArray[np.integer], salt: str
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each row's rank in a shuffle of its class, and the number of rows in that class."""
    # The shuffle sorts by a hash, because a library's random numbers may change with its version.
    hashes = (hashlib.blake2b(f"{salt} {i}".encode(), digest_size=8).digest() for i in ids)
    classes = pd.Series(np.fromiter(hashes, "S8").view("<i8")).groupby(labels)
    return classes.rank(method="first").to_numpy(int) - 1, classes.transform("size").to_numpy(int)


def _row_count(class_size: NDArray[np.integer], fraction: float) -> NDArray[np.float64]:
    return np.maximum(1, np.rint(class_size * fraction))


def _check_labels(table: pd.DataFrame) -> None:
    classes = table["label"].nunique()
    if classes < 2:
        found = f"only {_example(table)}" if classes else "no row with a text and a class"
        raise UserError(
            f"The data needs two classes or more, but has {found}. "
            "Check data.label_column and data.labels."
        )
    if classes > max(20, len(table) / 2):
        raise UserError(
            f"The label differs on nearly every row ({classes} labels in {len(table)} rows), such "
            f"as {_example(table)}. Set data.label_column to the column of classes."
        )


def _check_sizes(table: pd.DataFrame, train_labels: pd.Series, fractions: dict[str, float]) -> None:
    counts = train_labels.value_counts().reindex(
        sorted_classes(table["label"].unique()), fill_value=0
    )
    sizes = counts.to_numpy(np.int64)
    held_out = sum(_row_count(sizes, fraction) for fraction in fractions.values())
    too_small = counts.loc[held_out >= sizes]
    if not too_small.empty:
        name = str(too_small.index[0])
        left_out = ", ".join(
            f"{str(name)!r}: null" for name in too_small.index[:_MAX_CLASSES_LISTED]
        )
        others = f", as have {len(too_small) - 1} other classes" if len(too_small) > 1 else ""
        purpose = "to split" if fractions else "to train on"
        raise UserError(
            f"The class {_example(table[table['label'] == name])} has {too_small.iloc[0]} distinct "
            f"text(s) {purpose}. It has too few{others}. Add rows, "
            f"or rename or leave out each with data.labels: {{{left_out}}}."
        )


def _check_held_out(splits: dict[str, pd.DataFrame]) -> None:
    for name, table in splits.items():
        if table["label"].nunique() < 2:
            found = "no labels" if table.empty else f"only the label {table['label'].iloc[0]!r}"
            raise UserError(f"data.path.{name}: {unlabelled_split_message(name, f'has {found}')}")


def _example(table: pd.DataFrame) -> str:
    row = table.iloc[0]
    return f"{row['label'][:40]!r} (line {row['line']} of {row['file']})"
