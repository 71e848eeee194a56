"""Splits on disk: one parquet file each, with the columns id, text and label."""

from pathlib import Path

import pandas as pd

from winning_tickets.files import atomic, require, write_bytes
from winning_tickets.settings.hashed import SPLITS


def write_splits(folder: Path, splits: dict[str, pd.DataFrame]) -> dict[str, dict[str, int]]:
    """Returns the number of rows in each split and class."""
    for name, table in splits.items():
        with atomic(folder / f"{name}.parquet") as file:
            table.to_parquet(file, index=False)
    return {
        name: {str(label): int(rows) for label, rows in table.groupby("label").size().items()}
        for name, table in splits.items()
    }


def copy_splits(source: Path, target: Path) -> None:
    for name in SPLITS:
        write_bytes(target / f"{name}.parquet", require(source, f"{name}.parquet").read_bytes())


def read_split(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_parquet(require(folder, f"{name}.parquet"))


def read_splits(folder: Path) -> dict[str, pd.DataFrame]:
    return {name: read_split(folder, name) for name in SPLITS}
