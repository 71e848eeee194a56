"""Stratified, seeded splits."""

import hashlib

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from winning_tickets.data.labels import in_order
from winning_tickets.errors import UserError
from winning_tickets.study.config import Split


def split_rows(table: pd.DataFrame, split: Split) -> dict[str, pd.DataFrame]:
    """Each class goes to the splits in the same shares, with at least one row in each."""
    _check_classes(table["label"], split)
    place, size = _draw(table["id"].to_numpy(), table["label"].to_numpy(), f"split {split.seed}")
    test = place < _share(size, split.test)
    train = place >= _share(size, split.test) + _share(size, split.validation)
    return {"train": table[train], "validation": table[~train & ~test], "test": table[test]}


def subsample(
    ids: NDArray[np.int64], labels: NDArray[np.int64], fraction: float, seed: int
) -> NDArray[np.intp]:
    """The positions of a stratified share of the rows. A larger share holds every smaller one."""
    place, size = _draw(ids, labels, f"subsample {seed}")
    return np.flatnonzero(place < _share(size, fraction))


def _draw(
    ids: NDArray[np.int64], labels: NDArray[np.generic], salt: str
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each row's place in a shuffle of its class, and that class's size."""
    # A hash, since a library's random numbers may change with its version.
    lots = b"".join(hashlib.blake2b(f"{salt} {i}".encode(), digest_size=8).digest() for i in ids)
    classes = pd.Series(np.frombuffer(lots, dtype="<i8")).groupby(labels)
    return classes.rank(method="first").to_numpy(int) - 1, classes.transform("size").to_numpy(int)


def _share(size: NDArray[np.integer], share: float) -> NDArray[np.float64]:
    return np.maximum(1, np.rint(size * share))


def _check_classes(labels: pd.Series, split: Split) -> None:
    counts = labels.value_counts()
    if len(counts) < 2:
        raise UserError(
            f"The data needs two classes or more, but has {in_order(labels)}. "
            "Check data.label_column and data.labels."
        )
    if len(counts) > max(20, len(labels) / 2):
        raise UserError(
            f"The label differs on nearly every row ({len(counts)} labels in {len(labels)} rows). "
            "Set data.label_column to the column of classes."
        )
    sizes = counts.to_numpy(np.int64)
    too_small = counts.loc[_share(sizes, split.test) + _share(sizes, split.validation) >= sizes]
    if not too_small.empty:
        name = str(too_small.index[-1])
        raise UserError(
            f"The class {name!r} has {too_small.iloc[-1]} distinct text(s), too few for three "
            f"splits. Add rows, or leave it out with data.labels: {{{name!r}: null}}."
        )
