"""Stratified, seeded splits."""

import hashlib

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from winning_tickets.data.columns import unlabelled_split
from winning_tickets.data.doubts import doubt_conflicts
from winning_tickets.data.duplicates import drop_leaks
from winning_tickets.errors import UserError
from winning_tickets.labels import in_order
from winning_tickets.settings.hashed import SPLITS, Split

_MOST_NAMED = 100


def make_splits(
    table: pd.DataFrame, split: Split, ready_made: list[str]
) -> tuple[dict[str, pd.DataFrame], dict[str, int]]:
    """Ready-made splits stay whole. The rest is drawn from the distinct training rows."""
    _check_labels(table)
    is_train = table["split"] == "train"
    held_out = table[~is_train]
    splits = {name: held_out[held_out["split"] == name] for name in ready_made}
    _check_held_out(splits)
    train, dropped = drop_leaks(table[is_train], held_out)
    doubt_conflicts(dropped["conflicting"], int(is_train.sum()))
    # Reading has dropped and counted these.
    del dropped["empty"]

    shares = {
        name: getattr(split, name) for name in ("test", "validation") if name not in ready_made
    }
    _check_sizes(table, train["label"], shares)
    splits |= _split_rows(train, shares, split.seed)
    return {name: splits[name][["id", "text", "label"]] for name in SPLITS}, dropped


def subsample(
    ids: NDArray[np.int64], labels: NDArray[np.int64], fraction: float, seed: int
) -> NDArray[np.intp]:
    """The positions of a stratified share of the rows. A larger share holds every smaller one."""
    place, size = _draw(ids, labels, f"subsample {seed}")
    return np.flatnonzero(place < _share(size, fraction))


def _split_rows(
    table: pd.DataFrame, shares: dict[str, float], seed: int
) -> dict[str, pd.DataFrame]:
    """Each class goes to the splits in the same shares, with at least one row in each."""
    place, size = _draw(table["id"].to_numpy(), table["label"].factorize()[0], f"split {seed}")
    splits, start = {}, np.zeros(len(table))
    for name, share in shares.items():
        end = start + _share(size, share)
        splits[name] = table[(start <= place) & (place < end)]
        start = end
    return splits | {"train": table[start <= place]}


def _draw(
    ids: NDArray[np.int64], labels: NDArray[np.integer], salt: str
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each row's place in a shuffle of its class, and that class's size."""
    # A hash, since a library's random numbers may change with its version.
    lots = (hashlib.blake2b(f"{salt} {i}".encode(), digest_size=8).digest() for i in ids)
    classes = pd.Series(np.fromiter(lots, "S8").view("<i8")).groupby(labels)
    return classes.rank(method="first").to_numpy(int) - 1, classes.transform("size").to_numpy(int)


def _share(size: NDArray[np.integer], share: float) -> NDArray[np.float64]:
    return np.maximum(1, np.rint(size * share))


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


def _check_sizes(table: pd.DataFrame, train_labels: pd.Series, shares: dict[str, float]) -> None:
    counts = train_labels.value_counts().reindex(in_order(table["label"].unique()), fill_value=0)
    sizes = counts.to_numpy(np.int64)
    too_small = counts.loc[sum(_share(sizes, share) for share in shares.values()) >= sizes]
    if not too_small.empty:
        name = str(too_small.index[0])
        left_out = ", ".join(f"{str(name)!r}: null" for name in too_small.index[:_MOST_NAMED])
        others = f", as have {len(too_small) - 1} other classes" if len(too_small) > 1 else ""
        raise UserError(
            f"The class {_example(table[table['label'] == name])} has {too_small.iloc[0]} distinct "
            f"text(s) {'to split' if shares else 'to train on'}. It has too few{others}. Add rows, "
            f"or rename or leave out each with data.labels: {{{left_out}}}."
        )


def _check_held_out(splits: dict[str, pd.DataFrame]) -> None:
    for name, table in splits.items():
        if table["label"].nunique() < 2:
            found = "no labels" if table.empty else f"only the label {table['label'].iloc[0]!r}"
            raise UserError(f"data.path.{name}: {unlabelled_split(name, f'has {found}')}")


def _example(table: pd.DataFrame) -> str:
    row = table.iloc[0]
    return f"{row['label'][:40]!r} (line {row['line']} of {row['file']})"
