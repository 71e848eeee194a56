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


def drop_leaks(train: pd.DataFrame, held_out: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """Drop the training rows that are empty or held out too.

    Of equal texts, keep the first, or none of them if their labels conflict.
    """
    keys = text_keys(train)
    empty = keys == _key("")
    leaked = keys.isin(text_keys(held_out)) & ~empty
    own = ~empty & ~leaked
    conflicting = own & (train["label"].groupby(keys).transform("nunique") > 1)
    duplicate = own & keys.duplicated() & ~conflicting
    dropped = {
        "empty": empty,
        "equal_to_held_out": leaked,
        "duplicate": duplicate,
        "conflicting": conflicting,
    }
    counts = {why: int(rows.sum()) for why, rows in dropped.items()}
    return train[own & ~duplicate & ~conflicting], counts
