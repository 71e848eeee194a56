"""Keeping each text once, so that no model is tested on what it was trained on."""

from hashlib import blake2b

import numpy as np
import pandas as pd


def text_keys(table: pd.DataFrame) -> pd.Series:
    """Equal for texts that are equal apart from case and the amount of white space."""
    # Digests, since millions of texts would fill the memory a second time. Among ten million,
    # two are alike by chance in one of 370,000 data sets.
    return pd.Series(np.fromiter(map(_key, table["text"]), np.int64), index=table.index)


def _key(text: str) -> int:
    digest = blake2b(" ".join(text.casefold().split()).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def drop_duplicates(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """Keep the first of equal texts, or none of them if their labels conflict."""
    return _without(table, _repeats(text_keys(table), table["label"]))


def drop_leaks(train: pd.DataFrame, held_out: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """Drop the training rows that are empty, held out too, or equal to another."""
    keys = text_keys(train)
    empty = keys == _key("")
    leaked = keys.isin(text_keys(held_out)) & ~empty
    repeats = _repeats(keys, train["label"])
    others = {why: rows & ~empty & ~leaked for why, rows in repeats.items()}
    return _without(train, {"empty": empty, "equal_to_held_out": leaked, **others})


def _repeats(keys: pd.Series, labels: pd.Series) -> dict[str, pd.Series]:
    conflicting = labels.groupby(keys).transform("nunique") > 1
    return {"duplicate": keys.duplicated() & ~conflicting, "conflicting": conflicting}


def _without(
    table: pd.DataFrame, dropped: dict[str, pd.Series]
) -> tuple[pd.DataFrame, dict[str, int]]:
    counts = {why: int(rows.sum()) for why, rows in dropped.items()}
    return table[~pd.DataFrame(dropped).any(axis="columns")], counts
