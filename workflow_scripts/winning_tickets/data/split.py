"""From labelled rows to the three splits."""

import logging

import numpy as np
import pandas as pd

from winning_tickets.data import drawing
from winning_tickets.data.classes import class_sizes, classes_in
from winning_tickets.data.dates import order_of
from winning_tickets.data.duplicates import drop_leaks
from winning_tickets.data.split_checks import (
    check_classes_suffice,
    check_drawn,
    check_held_out,
    check_labels,
)
from winning_tickets.data.warnings import warn_of_conflicts, warn_of_data
from winning_tickets.settings.hashed import SPLITS, Split
from winning_tickets.tasks import SINGLE_LABEL, MultiLabel, Task
from winning_tickets.texts import TEXT_COLUMNS

log = logging.getLogger(__name__)

_STORED = ["id", *TEXT_COLUMNS, "label", "group"]
_MOST_CLASSES_NAMED = 10


def make_splits(
    table: pd.DataFrame, split: Split, ready_made: list[str], task: Task = SINGLE_LABEL
) -> tuple[dict[str, pd.DataFrame], dict[str, int]]:
    """Keep ready-made held-out splits whole; draw the others from deduplicated training rows.

    Also returns how many rows were dropped, by reason.
    """
    is_train = table["split"] == "train"
    held_out = table[~is_train]
    check_held_out({name: held_out[held_out["split"] == name] for name in ready_made})
    check_labels(table, task)
    train, dropped = _training_rows(table[is_train], held_out, split)
    if split.min_class_rows:
        before = len(train) + len(held_out)
        table, train, held_out = _without_rare_classes(
            [table, train, held_out], train, split.min_class_rows, task
        )
        dropped["rare_class"] = before - len(train) - len(held_out)
        check_labels(table, task, "split.min_class_rows")

    fractions = {
        name: getattr(split, name) for name in ("test", "validation") if name not in ready_made
    }
    if task.has_classes:
        check_classes_suffice(table, train["label"], fractions)
    drawn = _drawn(train, fractions, split, task)
    splits = {name: train[drawn == name] for name in [*fractions, "train"]}
    for name, rows in splits.items() if "order" in train else ():
        if len(rows):
            log.info("The %s rows run from %r to %r", name, *rows["order"].iloc[[0, -1]])
    splits |= {name: held_out[held_out["split"] == name] for name in ready_made}
    check_drawn(splits, fractions, split, task)
    return {name: splits[name].filter(_STORED).sort_values("id") for name in SPLITS}, dropped


def _training_rows(
    train: pd.DataFrame, held_out: pd.DataFrame, split: Split
) -> tuple[pd.DataFrame, dict[str, int]]:
    rows, dropped = len(train), {}
    if "order" in train:
        undated = train["order"].str.strip() == ""
        if count := int(undated.sum()):
            warn_of_data(
                f"{count:,} of {rows:,} rows are dropped, since their split.order_column is blank."
            )
        train, dropped["undated"] = train[~undated], count
        # Of duplicates the earliest stays, which is when the text was first seen.
        train = train.assign(rank=order_of(train, split.date_order)).sort_values(["rank", "id"])
    if "group" in train and not held_out.empty:
        shared = train["group"].isin(held_out["group"].dropna())
        if count := int(shared.sum()):
            warn_of_data(
                f"{count:,} of {rows:,} training rows are dropped, since their group "
                "(split.group_column) also has rows in a held-out file."
            )
        train, dropped["group_held_out"] = train[~shared], count
    train, leaks = drop_leaks(train, held_out)
    warn_of_conflicts(leaks["conflicting"], rows)
    # `read_labelled` has already dropped and counted the empty rows.
    del leaks["empty"]
    return train, dropped | leaks


def _without_rare_classes(
    tables: list[pd.DataFrame], train: pd.DataFrame, fewest: int, task: Task
) -> list[pd.DataFrame]:
    """A row of a rare class goes. With several labels a text, it loses only that label."""
    sizes = class_sizes(train["label"])
    rare = [name for name in classes_in(tables[0]["label"]) if sizes.get(name, 0) < fewest]
    if rare:
        more = len(rare) - _MOST_CLASSES_NAMED
        names = ", ".join(rare[:_MOST_CLASSES_NAMED]) + (f" and {more} more" if more > 0 else "")
        warn_of_data(f"split.min_class_rows leaves out {len(rare)} class(es): {names}.")
    if not isinstance(task, MultiLabel):
        return [table[~table["label"].isin(rare)] for table in tables]

    def common(labels: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in labels if sizes.get(name, 0) >= fewest)

    return [table.assign(label=table["label"].map(common)) for table in tables]


def _drawn(
    train: pd.DataFrame, fractions: dict[str, float], split: Split, task: Task
) -> drawing.Names:
    if not fractions or train.empty:
        return np.full(len(train), "train")
    if "order" in train:
        return drawing.latest(train["rank"].to_numpy(), fractions)
    task = task.with_classes(classes_in(train["label"]))
    ids, strata = train["id"].to_numpy(), task.strata(task.encode(train["label"]))
    if "group" in train:
        return drawing.by_group(ids, strata, train["group"], fractions, split.seed)
    return drawing.stratified(ids, strata, fractions, split.seed)
