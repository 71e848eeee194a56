"""From labelled rows to the three splits."""

import logging
from collections import Counter

import pandas as pd

from winning_tickets.artifacts.inputs import Splits
from winning_tickets.config.data import SPLITS, Split
from winning_tickets.data import drawing, split_checks
from winning_tickets.data.classes import class_sizes, classes_in, no_labels
from winning_tickets.data.dates import order_of
from winning_tickets.data.duplicates import drop_leaks, twin_keys
from winning_tickets.data.texts import TEXT_COLUMNS
from winning_tickets.data.warnings import warn_of_conflicts, warn_of_data
from winning_tickets.errors import UserError
from winning_tickets.tasks import MultiLabel, Task

log = logging.getLogger(__name__)

_STORED = ["id", *TEXT_COLUMNS, "label", "group"]
_MOST_CLASSES_NAMED = 10
_FEWEST_UNSEEN_ROWS = 30
Tables = dict[str, pd.DataFrame]


def make_splits(table: pd.DataFrame, artifact: Splits, task: Task) -> tuple[Tables, dict[str, int]]:
    """Keep ready-made held-out splits whole; draw the others from deduplicated training rows.

    For a given model, the held-out files lose the rows that it may have seen, and if there is only
    one such file, both splits are drawn from it. Also counts the dropped rows, by reason.
    """
    split, is_train = artifact.split, table["split"] == "train"
    held_out, with_labels = table[~is_train], artifact.with_labels
    split_checks.check_held_out(
        {n: held_out[held_out["split"] == n] for n in artifact.ready_made if n in with_labels}
    )
    if with_labels:
        split_checks.check_labels(table.dropna(subset="label"), task)
    dropped: Counter[str] = Counter()
    if artifact.for_given_model:
        held_out, dropped["in_training_file"] = _unseen_rows(held_out, table[is_train])
    train, of_training = _training_rows(table[is_train], held_out, split)
    dropped.update(of_training)
    if split.min_class_rows:
        before = len(train) + len(held_out)
        table, train, held_out = _without_rare_classes(
            [table, train, held_out], train, split.min_class_rows, task
        )
        dropped["rare_class"] = before - len(train) - len(held_out)
        split_checks.check_labels(table, task, "split.min_class_rows")

    fractions = {name: getattr(split, name) for name in reversed(artifact.drawn_from_training)}
    if task.has_classes and "train" in with_labels:
        split_checks.check_classes_suffice(table, train["label"], fractions)
    splits, twins = _drawn(train, fractions, artifact, task)
    if artifact.for_given_model and len(artifact.ready_made) == 1:
        held_out, of_held_out = _training_rows(held_out, held_out[:0], split)
        dropped.update(of_held_out)
        halves, twins = _drawn(held_out, {"test": 0.5}, artifact, task)
        splits |= {"validation": halves["train"], "test": halves["test"]}
    else:
        splits |= {name: held_out[held_out["split"] == name] for name in artifact.ready_made}
    if twins:
        dropped["twin"] = twins
    split_checks.check_drawn(splits, fractions, split, task, with_labels)
    for name in set(SPLITS) - set(with_labels):
        splits[name] = splits[name].assign(label=no_labels(len(splits[name])))
    return {name: splits[name].filter(_STORED).sort_values("id") for name in SPLITS}, dict(dropped)


def _unseen_rows(held_out: pd.DataFrame, train: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """The held-out rows that the training file lacks, and the number of the others."""
    is_seen = twin_keys(held_out).isin(twin_keys(train))
    for file, seen in is_seen.groupby(held_out["file"], observed=True):
        found = f"{seen.sum():,} of the {len(seen):,} rows of {file} stand in the training file too"
        left = held_out.loc[seen.index[~seen], "label"]
        has_one_label = left.nunique() == 1
        if left.empty or has_one_label or len(left) < min(seen.sum(), _FEWEST_UNSEEN_ROWS):
            raise UserError(
                f"{found}, so the model may have learnt them, and too few are left to judge it. "
                "Give held-out rows that it has not seen. If it has not seen these, take them out "
                "of the training file."
            )
        if seen.any():
            warn_of_data(f"{found}. The model may have learnt them, so they do not count.")
    return held_out[~is_seen], int(is_seen.sum())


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
    rows: pd.DataFrame, fractions: dict[str, float], artifact: Splits, task: Task
) -> tuple[Tables, int]:
    """The splits of `fractions`, and the rest as "train". Also counts the twins that it drops."""
    if not fractions or rows.empty:
        return dict.fromkeys([*fractions, "train"], rows), 0
    twins = twin_keys(rows) if artifact.twins_together else rows["id"]
    is_bound = "order" in rows or "group" in rows
    drawing_from = rows if is_bound else rows[~twins.duplicated()]
    own = pd.Series(_names(drawing_from, fractions, artifact.split.seed, task), drawing_from.index)
    names = own.reindex(rows.index).groupby(twins).transform("first")
    # A row is bound to the split of its date or group. If its first twin is elsewhere, it goes.
    kept = rows[names == own] if is_bound else rows
    splits = {name: kept[names[kept.index] == name] for name in [*fractions, "train"]}
    for name, own_rows in splits.items() if "order" in rows else ():
        if len(own_rows):
            log.info("The %s rows run from %r to %r", name, *own_rows["order"].iloc[[0, -1]])
    return splits, len(rows) - len(kept)


def _names(rows: pd.DataFrame, fractions: dict[str, float], seed: int, task: Task) -> drawing.Names:
    if "order" in rows:
        return drawing.latest(rows["rank"].to_numpy(), fractions)
    ids = rows["id"].to_numpy()
    if rows["label"].isna().all():
        return drawing.stratified(ids, 0 * ids, fractions, seed)
    task = task.with_classes(classes_in(rows["label"]))
    strata = task.strata(task.encode(rows["label"]))
    if "group" in rows:
        return drawing.by_group(ids, strata, rows["group"], fractions, seed)
    return drawing.stratified(ids, strata, fractions, seed)
