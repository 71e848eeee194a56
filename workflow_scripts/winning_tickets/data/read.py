"""From raw files to labelled texts."""

import hashlib
import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.data.class_folders import folder_rows
from winning_tickets.data.classes import named_classes, no_labels
from winning_tickets.data.columns import labelled_texts
from winning_tickets.data.decoding import in_memory
from winning_tickets.data.digests import text_folder_source
from winning_tickets.data.formats import read_rows
from winning_tickets.data.headers import USUAL_HEADERS
from winning_tickets.data.label_sets import label_sets
from winning_tickets.data.rows import Row
from winning_tickets.data.scores import scores
from winning_tickets.data.text_files import read_texts
from winning_tickets.data.texts import text_columns
from winning_tickets.data.unlabelled import TrainedColumns
from winning_tickets.data.warnings import collected_warnings, warn_of_data, warn_of_odd_classes
from winning_tickets.errors import UserError
from winning_tickets.tasks import MultiLabel, task_named
from winning_tickets.tasks.labels import MISSING

log = logging.getLogger(__name__)


def read_labelled(files: Sequence[RawFile]) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows with a text and a class, and counts of the rows read and dropped.

    The columns are id, text and label, those that other settings ask for, and the row's file, line
    and ready-made split. An id is the row's position among the data rows of all files, counted
    before any row is dropped. A label is a class, a tuple of classes or a score, and is missing
    only in a file without labels. The attribute `layout` says where the first file has its texts.
    """
    tables = [_read_file(raw) for raw in files]
    origin = np.repeat(np.arange(len(files)), [len(table) for table in tables])
    table = pd.concat(tables, ignore_index=True).assign(
        id=np.arange(len(origin)),
        file=pd.Categorical([raw.path for raw in files])[origin],
        split=pd.Categorical([raw.split or "train" for raw in files])[origin],
    )
    task = task_named(files[0].task)
    empty = table[text_columns(table)].apply(_is_blank).all(axis="columns")
    if not isinstance(task, MultiLabel):
        empty |= _is_blank(table["label"])
    if not task.has_classes:
        empty |= table["label"].str.strip().str.casefold().isin(MISSING)
    filled = table[~empty]
    has_label = filled["label"].notna()
    if has_label.any():
        renames = dict(next(raw for raw in files if not raw.without_labels).labels or ())
        filled["label"] = _LABEL_READERS[task.kind](filled[has_label], renames)
    if "group" in filled:
        groups = (
            filled["group"].str.strip().str.casefold().str.replace(r"^(\d+)\.0$", r"\1", regex=True)
        )
        filled["group"] = groups.mask(groups.isin(["", *MISSING]))
    left_out = filled["label"].isna() & has_label
    counts = {"read": len(table), "empty": int(empty.sum()), "left_out": int(left_out.sum())}
    kept = filled[~left_out]
    kept.attrs = tables[0].attrs
    return kept, counts


def _classes(table: pd.DataFrame, renames: dict[str, str | None]) -> pd.Series:
    names = named_classes(table["label"].unique(), renames)
    warn_of_odd_classes(sorted(set(filter(None, names.values()))))
    return table["label"].astype("category").map(names).astype("str")


_LABEL_READERS = {"single_label": _classes, "multi_label": label_sets, "regression": scores}


def _read_file(raw: RawFile) -> pd.DataFrame:
    path = Path(raw.path).expanduser()
    log.info("Reading %s", path)
    read = partial(_without_labels, raw) if raw.without_labels else _labelled_reader(raw)
    with collected_warnings(str(path)) as data_warnings:
        table = read()
    for found in data_warnings:
        warnings.warn(found, stacklevel=1)
    return table


def _labelled_reader(raw: RawFile) -> Callable[[], pd.DataFrame]:
    rows = _rows(raw)
    if raw.labels_path:
        labels = replace(raw, path=raw.labels_path, sha256=str(raw.labels_sha256))
        rows = joined_rows(rows, _rows(labels), raw)
    return partial(labelled_texts, (row for row in rows if not row.is_blank), raw)


def _without_labels(raw: RawFile) -> pd.DataFrame:
    texts = read_texts(raw, TrainedColumns(is_pair=isinstance(raw.text_column, tuple)))
    return texts.assign(label=no_labels(len(texts)))


def _rows(raw: RawFile) -> Iterator[Row]:
    path = Path(raw.path).expanduser()
    if not path.exists():
        raise UserError(f"data.path: {path} is needed for new splits, but is gone. Put it back.")
    if path.is_dir():
        digest, rows = text_folder_source(path).sha256, folder_rows(path, raw)
    else:
        content = path.read_bytes()
        digest, rows = hashlib.sha256(content).hexdigest(), read_rows(in_memory(content), raw)
    if digest != raw.sha256:
        raise UserError(f"{path} has changed since the study was started. Start it again.")
    return rows


def _is_blank(cells: pd.Series) -> pd.Series:
    return (cells == "") | cells.str.isspace()


def joined_rows(texts: Iterator[Row], labels: Iterator[Row], raw: RawFile) -> Iterator[Row]:
    """Both come as the format `lines` reads them, with a made-up header."""
    sides = [[row.text(0) for row in rows][1:] for rows in (texts, labels)]
    # Blank lines at the end do not count, or one could make up for a line too many above it.
    text_lines, label_lines = (
        max((number for number, line in enumerate(lines, start=1) if line.strip()), default=0)
        for lines in sides
    )
    if text_lines != label_lines:
        finding = f"It has {text_lines:,} lines, but {raw.labels_path} has {label_lines:,}"
        advice = "Look for a header, or a text with a line break in it."
        if not (raw.task == "multi_label" and label_lines < text_lines <= len(sides[1])):
            raise UserError(f"{finding}, so texts would get the wrong labels. {advice}")
        warn_of_data(f"{finding} and then blank ones, so the last texts get no label. {advice}")
    yield Row(0, ["text", "label"])
    for number, cells in enumerate(zip(*sides, strict=False), start=1):
        text, label = (cell.strip().casefold().removesuffix("s") for cell in cells)
        if not (number == 1 and text in USUAL_HEADERS["text"] and label in ("label", "score")):
            yield Row(number, cells)
