"""From raw files to labelled texts."""

import hashlib
import logging
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from winning_tickets.data.class_folders import folder_rows
from winning_tickets.data.columns import labelled_texts
from winning_tickets.data.formats import read_rows
from winning_tickets.data.rows import Row
from winning_tickets.data.warnings import collected_warnings, warn_of_data, warn_of_odd_classes
from winning_tickets.errors import UserError
from winning_tickets.labels import class_names, label_key
from winning_tickets.stages.inputs import RawFile
from winning_tickets.study.sources import text_folder_source

log = logging.getLogger(__name__)

_MISSING_VALUE_LABELS = {"na", "nan", "n/a", "#n/a", "null"}


def read_labelled(files: Sequence[RawFile]) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows with a text and a class, and counts of the rows read and dropped.

    The columns are id, text and label, and the row's file, line and ready-made split. An id is the
    row's position among the data rows of all files, counted before any row is dropped.
    """
    tables = [_read_file(raw) for raw in files]
    origin = np.repeat(np.arange(len(files)), [len(table) for table in tables])
    table = pd.concat(tables, ignore_index=True).assign(
        id=np.arange(len(origin)),
        file=pd.Categorical([raw.path for raw in files])[origin],
        split=pd.Categorical([raw.split or "train" for raw in files])[origin],
    )
    empty = _is_blank(table["text"]) | _is_blank(table["label"])

    renames = dict(files[0].labels or ())
    names = class_names(table["label"][~empty].unique(), renames)
    if unused := set(renames) - set(map(label_key, names)):
        warn_of_data(f"data.labels: no row has the label {', '.join(sorted(unused))}.")
    for label in _MISSING_VALUE_LABELS & {name.casefold() for name in names.values() if name}:
        warn_of_data(
            f"{label!r} is read as a class. If it means no label, map it to null in data.labels."
        )
    for label, name in names.items():
        if (key := label_key(label)) not in renames and key != label_key(str(name)):
            warn_of_data(
                f"The label {key} is read as {name}. To keep it apart, rename it in data.labels."
            )
    warn_of_odd_classes(sorted(set(filter(None, names.values()))))
    table["label"] = table["label"].astype("category").map(names).astype("str")
    left_out = table["label"].isna() & ~empty
    counts = {"read": len(table), "empty": int(empty.sum()), "left_out": int(left_out.sum())}
    return table[~empty & ~left_out], counts


def _read_file(raw: RawFile) -> pd.DataFrame:
    path = Path(raw.path).expanduser()
    if not path.exists():
        raise UserError(f"data.path: {path} is needed for new splits, but is gone. Put it back.")
    rows = _rows(path, raw)
    log.info("Reading %s", path)
    with collected_warnings(str(path)) as data_warnings:
        table = labelled_texts((row for row in rows if not row.is_blank), raw)
    for found in data_warnings:
        warnings.warn(found, stacklevel=1)
    return table


def _rows(path: Path, raw: RawFile) -> Iterator[Row]:
    if path.is_dir():
        digest, rows = text_folder_source(path).sha256, folder_rows(path, raw)
    else:
        content = path.read_bytes()
        digest, rows = hashlib.sha256(content).hexdigest(), read_rows(content, raw)
    if digest != raw.sha256:
        raise UserError(f"{path} has changed since the study was started. Start it again.")
    return rows


def _is_blank(cells: pd.Series) -> pd.Series:
    return (cells == "") | cells.str.isspace()
