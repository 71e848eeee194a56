"""Refusing data that cannot be split, or splits on which a model could not be judged."""

import numpy as np
import pandas as pd

from winning_tickets.config.data import Split
from winning_tickets.data.classes import class_sizes, classes_in
from winning_tickets.data.columns import unlabelled_split_message
from winning_tickets.data.drawing import row_count
from winning_tickets.data.rows import place_of
from winning_tickets.data.warnings import warn_of_data
from winning_tickets.errors import UserError
from winning_tickets.tasks import Task

_MAX_CLASSES_LISTED = 100
# A drawn split that is this many times larger or smaller than asked gets a warning.
_FAR_FROM_ITS_SHARE = 1.5


def check_labels(table: pd.DataFrame, task: Task, setting: str = "data.label_column") -> None:
    labels = table["label"].explode().dropna()
    if (distinct := labels.nunique()) < 2:
        found = (
            f"only {_example(table, labels.iloc[0])}"
            if distinct
            else "no row with a text and a class"
        )
        needs = "two classes or more" if task.has_classes else "scores that differ"
        raise UserError(
            f"The data needs {needs}, but has {found}. Check {setting} and data.labels."
        )
    if task.has_classes and distinct > max(20, len(labels) / 2):
        are_numbers = labels.str.fullmatch(r"-?[\d.,]+").all()
        raise UserError(
            f"The label differs on nearly every row ({distinct} labels in {len(table)} rows), such "
            f"as {_example(table, labels.iloc[0])}. Set data.label_column to the column of classes"
            + (" or, if these are scores, set data.task: regression." if are_numbers else ".")
        )


def check_held_out(splits: dict[str, pd.DataFrame]) -> None:
    for name, table in splits.items():
        if table["label"].nunique() < 2:
            labels = table["label"].explode().dropna().tolist()
            found = f"only the label {labels[0]!r}" if labels else "no labels"
            raise UserError(f"data.path.{name}: {unlabelled_split_message(name, f'has {found}')}")


def check_classes_suffice(
    table: pd.DataFrame, train: pd.Series, fractions: dict[str, float]
) -> None:
    """Each class needs a training row, beside one for each split that is drawn."""
    counts = pd.Series(class_sizes(train)).reindex(classes_in(table["label"]), fill_value=0)
    sizes = counts.to_numpy(np.int64)
    too_small = counts.loc[sum(row_count(sizes, share) for share in fractions.values()) >= sizes]
    if not too_small.empty:
        left_out = ", ".join(
            f"{str(name)!r}: null" for name in too_small.index[:_MAX_CLASSES_LISTED]
        )
        others = f", as have {len(too_small) - 1} other classes" if len(too_small) > 1 else ""
        purpose = "to split" if fractions else "to train on"
        raise UserError(
            f"The class {_example(table, str(too_small.index[0]))} has {too_small.iloc[0]} "
            f"distinct text(s) {purpose}. It has too few{others}. Add rows, leave out all rare "
            f"classes with split.min_class_rows: {too_small.max() + 1} or more, "
            f"or rename or leave out each with data.labels: {{{left_out}}}."
        )


def check_drawn(
    splits: dict[str, pd.DataFrame],
    fractions: dict[str, float],
    split: Split,
    task: Task,
    with_labels: list[str],
) -> None:
    """Whole groups and dates need not give the asked shares, or every class to every split."""
    setting = "split"
    if split.group_column is not None or split.order_column is not None:
        setting = "split.order_column" if split.group_column is None else "split.group_column"
    rows = sum(len(splits[name]) for name in [*fractions, "train"])
    for name, table in splits.items():
        if table.empty or (name in with_labels and table["label"].nunique() < 2):
            found = "one label" if len(table) else "no rows"
            raise UserError(
                f"The {name} split would have {found}. Add rows, change split.validation and "
                f"split.test, or check {setting}."
            )
        if (
            "group" in table
            and name != "train"
            and table["group"].nunique() + table["group"].isna().sum() < 2
        ):
            raise UserError(
                f"The {name} split would have one group, from which nothing can be said of others. "
                f"Hold out more rows, or choose a split.group_column with more values."
            )
        share = len(table) / max(rows, 1)
        is_off = (
            name in fractions
            and max(ratio := share / fractions[name], 1 / ratio) > _FAR_FROM_ITS_SHARE
        )
        if is_off and setting != "split":
            warn_of_data(
                f"The {name} split has {share:.1%} of the rows and not {fractions[name]:.1%}, "
                f"since rows with one value in {setting} stay together."
            )
    if task.has_classes and len(with_labels) == len(splits):
        _check_classes_are_everywhere(splits, setting)


def _check_classes_are_everywhere(splits: dict[str, pd.DataFrame], setting: str) -> None:
    classes = {name: set(class_sizes(table["label"])) for name, table in splits.items()}
    if unseen := sorted((classes["validation"] | classes["test"]) - classes["train"]):
        raise UserError(
            f"Under {setting}, the class {unseen[0]!r} has only held-out rows, so it cannot be "
            f"learnt. Leave it out with data.labels: {{{unseen[0]!r}: null}}."
        )
    for name in ("validation", "test"):
        if lacking := sorted(classes["train"] - classes[name]):
            warn_of_data(
                f"The {name} split lacks {len(lacking)} class(es), such as {lacking[0]!r}, "
                "so its scores say nothing of them."
            )


def _example(table: pd.DataFrame, label: object) -> str:
    labels = table["label"].explode()
    row = table.loc[labels.index[labels == label][:1]].iloc[0]
    return f"{str(label)[:40]!r} ({place_of(row)})"
