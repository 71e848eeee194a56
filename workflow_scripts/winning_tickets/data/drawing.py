"""Drawing held-out rows: at random within each class, by whole groups, or the latest.

Each way takes the fraction of each held-out split, with the test split first, and returns the
name of each row's split.
"""

import hashlib

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Names = NDArray[np.str_]
Numbers = NDArray[np.integer]
# A group counts as large from this fraction of the smaller held-out split.
_LARGE_GROUP = 0.25


def stratified(ids: Numbers, strata: Numbers, fractions: dict[str, float], seed: int) -> Names:
    """Every stratum is split by the same fractions, with at least one of its rows in each split."""
    rank, size = _shuffled_ranks(ids, strata, f"split {seed}")
    ends = np.cumsum([row_count(size, fraction) for fraction in fractions.values()], axis=0)
    return np.array(np.take([*fractions, "train"], (rank >= ends).sum(axis=0)))


def by_group(
    ids: Numbers, strata: Numbers, groups: pd.Series, fractions: dict[str, float], seed: int
) -> Names:
    """Groups are dealt out one by one, each to the split that is furthest below its share.

    They come stratum by stratum, in a shuffled order, which balances the classes as far as whole
    groups allow. A group counts under its rarest stratum, and a row without a group is one itself.
    """
    rows = pd.DataFrame({"id": ids, "stratum": strata})
    rows["rarity"] = rows.groupby("stratum")["id"].transform("size")
    rows["group"] = (
        rows.groupby(groups.to_numpy())["id"].transform("min").fillna(rows["id"]).astype(int)
    )
    grouped = rows.sort_values(["rarity", "stratum"]).groupby("group")
    table = grouped.agg(size=("id", "size"), stratum=("stratum", "first"))
    table["place"] = _shuffled_ranks(
        table.index.to_numpy(), np.zeros(len(table), int), f"split {seed}"
    )[0]
    # Large groups go first, so that the small ones can even out what they leave.
    table["is_small"] = table["size"] < _LARGE_GROUP * min(fractions.values()) * len(rows)

    shares = fractions | {"train": 1 - sum(fractions.values())}
    lacking, names = dict.fromkeys(shares, 0.0), {}
    for group, size in table.sort_values(["is_small", "stratum", "place"])["size"].items():
        lacking = {name: lacking[name] + share * size for name, share in shares.items()}
        names[group] = name = max(lacking, key=lacking.__getitem__)
        lacking[name] -= size
    return rows["group"].map(names).to_numpy(str)


def latest(order: NDArray[np.float64], fractions: dict[str, float]) -> Names:
    """The last rows go to the first split. Rows with one date stay together."""
    dates, date_of_row, rows = np.unique(-order, return_inverse=True, return_counts=True)
    names, start = np.full(len(dates), "train", "U10"), 0
    for name, fraction in fractions.items():
        if start < len(dates):
            end = start + 1 + int(abs(rows[start:].cumsum() - fraction * len(order)).argmin())
            names[start:end], start = name, end
    return names[date_of_row]


def subsample(ids: Numbers, strata: Numbers, fraction: float, seed: int) -> NDArray[np.intp]:
    """The indices of a stratified sample. For one seed, smaller samples nest in larger ones."""
    rank, size = _shuffled_ranks(ids, strata, f"subsample {seed}")
    return np.flatnonzero(rank < row_count(size, fraction))


def _shuffled_ranks(
    ids: Numbers, labels: Numbers, salt: str
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each row's rank in a shuffle of its class, and the number of rows in that class."""
    # The shuffle sorts by a hash, because a library's random numbers may change with its version.
    hashes = (hashlib.blake2b(f"{salt} {i}".encode(), digest_size=8).digest() for i in ids)
    classes = pd.Series(np.fromiter(hashes, "S8").view("<i8")).groupby(labels)
    return classes.rank(method="first").to_numpy(int) - 1, classes.transform("size").to_numpy(int)


def row_count(class_size: NDArray[np.integer], fraction: float) -> NDArray[np.float64]:
    return np.maximum(1, np.rint(class_size * fraction))
