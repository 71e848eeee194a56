"""Splits on disk: one parquet file each, with the columns id, text and label.

A pair also has `text_pair`, and a row that was split by its group has `group`.
"""

from pathlib import Path

import pandas as pd

from winning_tickets.config.data import SPLITS
from winning_tickets.data.classes import class_sizes
from winning_tickets.files import atomic, require, write_bytes
from winning_tickets.tasks import MultiLabel, Task


def write_splits(
    folder: Path, splits: dict[str, pd.DataFrame], task: Task
) -> dict[str, dict[str, dict[str, int]]]:
    """Returns counts for the artifact's summary, by split.

    `rows` counts each row once: under its class, or under "all" if it has no single class. With
    several labels a text, `labels` has the rows of each class.
    """
    for name, table in splits.items():
        with atomic(folder / f"{name}.parquet") as file:
            table.to_parquet(file, index=False)
    all_rows = {"rows": {name: {"all": len(table)} for name, table in splits.items()}}
    if not task.has_classes:
        return all_rows
    by_class = {name: class_sizes(table["label"]) for name, table in splits.items()}
    if isinstance(task, MultiLabel):
        return all_rows | {"labels": by_class}
    return {"rows": {name: by_class[name] or all_rows["rows"][name] for name in splits}}


def copy_splits(source: Path, target: Path) -> None:
    for name in SPLITS:
        write_bytes(target / f"{name}.parquet", require(source, f"{name}.parquet").read_bytes())


def read_split(folder: Path, name: str) -> pd.DataFrame:
    return read_table(require(folder, f"{name}.parquet"))


def read_table(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """Splits or predictions. Lists of classes become tuples, which compare as one value."""
    table = pd.read_parquet(path, columns=columns)
    lists = [
        name for name in ("label", "prediction") if name in table and table[name].dtype == object
    ]
    return table.assign(**{name: table[name].map(tuple, na_action="ignore") for name in lists})


def read_splits(folder: Path) -> dict[str, pd.DataFrame]:
    return {name: read_split(folder, name) for name in SPLITS}
