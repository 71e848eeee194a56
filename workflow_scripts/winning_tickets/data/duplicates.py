"""Keeping each text once, so that no model is tested on what it was trained on."""

import pandas as pd


def text_keys(table: pd.DataFrame) -> pd.Series:
    """Equal for texts that are equal apart from case and the amount of white space."""
    keys = [" ".join(text.casefold().split()) for text in table["text"]]
    return pd.Series(keys, index=table.index, dtype="str")


def drop_duplicates(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """Keep the first of equal texts, or none of them if their labels conflict."""
    keys = text_keys(table)
    conflicting = table["label"].groupby(keys).transform("nunique") > 1
    duplicate = keys.duplicated() & ~conflicting
    counts = {"duplicate": int(duplicate.sum()), "conflicting": int(conflicting.sum())}
    return table[~duplicate & ~conflicting], counts


def drop_leaks(train: pd.DataFrame, held_out: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """Drop the training rows that a cleaning has made empty, or equal to another row."""
    keys = text_keys(train)
    empty = keys == ""
    leaked = keys.isin(text_keys(held_out)) & ~empty
    kept, counts = drop_duplicates(train[~empty & ~leaked])
    return kept, {"empty": int(empty.sum()), "equal_to_held_out": int(leaked.sum()), **counts}
