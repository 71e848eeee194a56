"""Deduplicating texts, so that no model is tested on what it was trained on."""

import unicodedata
from hashlib import blake2b
from string import punctuation, whitespace

import numpy as np
import pandas as pd

from winning_tickets.data.texts import text_columns

# A `str.translate` table that deletes Unicode punctuation, spaces and ASCII symbols such as `$`.
_DELETE_PUNCTUATION = dict.fromkeys(
    code
    for code in range(0x10000)
    if unicodedata.category(chr(code))[0] in "PZ" or chr(code) in punctuation + whitespace
)
_ASCII_PUNCTUATION = (punctuation + whitespace).encode()


def text_keys(table: pd.DataFrame) -> pd.Series:
    """A 64-bit hash of each text that ignores case and the amount of white space."""
    # Hashes avoid a second copy of all texts in memory. Among ten million texts, the chance of
    # any collision is 1 in 370,000.
    keys = map(_key, *(table[column] for column in text_columns(table)))
    return pd.Series(np.fromiter(keys, np.int64), index=table.index)


def twin_keys(table: pd.DataFrame) -> pd.Series:
    """The same, but it ignores punctuation too. Texts that share such a key are twins."""
    sides = (map(_without_punctuation, table[column]) for column in text_columns(table))
    return pd.Series(np.fromiter(map(_key, *sides), np.int64), index=table.index)


def _without_punctuation(text: str) -> str:
    """A text of nothing else, such as an emoticon, stays as it is."""
    if text.isascii():
        # Translating bytes is several times faster, which matters for millions of rows.
        return text.encode().translate(None, _ASCII_PUNCTUATION).decode() or text
    return text.translate(_DELETE_PUNCTUATION) or text


def _key(text: str, text_pair: str = "") -> int:
    """The order of a pair counts, since a premise entails its hypothesis and not the reverse."""
    folded = " ".join(text.casefold().split())
    if second := text_pair.casefold().split():
        folded += "\n" + " ".join(second)
    digest = blake2b(folded.encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def drop_leaks(train: pd.DataFrame, held_out: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """Drop the training rows that are empty or whose text is also in `held_out`.

    Among duplicates the first is kept, or none if their labels conflict. Scores do not conflict:
    the first gets their mean.
    """
    keys = text_keys(train)
    empty = keys == _key("")
    leaked = keys.isin(text_keys(held_out)) & ~empty
    candidate = ~empty & ~leaked
    if train["label"].dtype == float:
        # Rows in order of time keep their first score, since later ones would leak the future.
        merged = train["label"].groupby(keys).transform("first" if "order" in train else "mean")
        train = train.assign(label=merged)
    conflicting = candidate & (train["label"].groupby(keys).transform("nunique") > 1)
    duplicate = candidate & keys.duplicated() & ~conflicting
    dropped = {
        "empty": empty,
        "equal_to_held_out": leaked,
        "duplicate": duplicate,
        "conflicting": conflicting,
    }
    counts = {reason: int(rows.sum()) for reason, rows in dropped.items()}
    return train[candidate & ~duplicate & ~conflicting], counts


def drop_held_out(
    texts: pd.DataFrame, splits: dict[str, pd.DataFrame]
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Drop the texts without labels that are empty, repeated, or twins of a held-out one.

    Those of training rows stay, since a run may take only a fraction of these.
    """
    keys, held_out = text_keys(texts), pd.concat([splits["validation"], splits["test"]])
    reasons = {
        "empty": keys == _key(""),
        "held out": twin_keys(texts).isin(twin_keys(held_out)),
        "repeated": keys.duplicated(),
    }
    kept, counts = pd.Series(True, texts.index), {}
    for reason, rows in reasons.items():
        counts[reason], kept = int((kept & rows).sum()), kept & ~rows
    return texts[kept], counts
