"""Reading several labels of one text, from one cell or from columns of 0 and 1."""

import ast
import re
import warnings
from contextlib import suppress

import pandas as pd

from winning_tickets.data.classes import named_classes
from winning_tickets.data.rows import place_of
from winning_tickets.data.warnings import warn_of_data
from winning_tickets.errors import UserError
from winning_tickets.tasks.labels import label_key, sorted_classes

# What a column for one class may hold, as `label_key` spells it.
INDICATORS = dict.fromkeys(["1", "true", "yes", "x"], True)
INDICATORS |= dict.fromkeys(["0", "false", "no", ""], False)


def labels_in_cell(cell: str) -> list[str]:
    """Reads `4,27`, `joy; anger` and `a|b`, and lists as JSON, Python or NumPy writes them."""
    cell = re.sub(r"\bnp\.\w+\(([^()]*)\)|^set\(\)$", r"\1", cell.strip())
    if re.fullmatch(r"\{.*['\"]\s*:.*\}", cell, re.DOTALL):
        return _marked_keys(cell)
    if re.fullmatch(r"\[.*\]|\(.*\)|\{.*\}", cell, re.DOTALL):
        cell = cell[1:-1]
        if re.search("['\"]", cell):
            # NumPy puts no commas between the items.
            items = re.sub(r"""(?<=['"])\s+(?=['"])""", ",", cell)
            with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
                return [str(item) for item in ast.literal_eval(f"[{items}]") if item is not None]
    if re.fullmatch(r"(?:[-\d.\s]|True|False)+", cell):
        return [word.removesuffix(".") for word in cell.split()]
    return [part.strip() for part in re.split(r"[,;|\n]", cell) if part.strip()]


def _marked_keys(cell: str) -> list[str]:
    """The classes of a cell such as {"joy": 1, "anger": 0}."""
    entries = re.findall(r"""(['"])(.*?)\1\s*:\s*([^,}]*)""", cell)
    marks = {name: INDICATORS.get(label_key(mark)) for _, name, mark in entries}
    if None in marks.values():
        raise UserError(f"The label {cell[:60]!r} has other values than 0 and 1. List the classes.")
    return [name for name, mark in marks.items() if mark]


def marked_classes(columns: pd.DataFrame, lines: pd.Series) -> pd.Series:
    """From a column of 0 and 1 for each class to the cell that would list each row's classes."""
    marks = columns.apply(
        lambda cells: cells.map({c: INDICATORS.get(label_key(c)) for c in cells.unique()})
    )
    for name, unknown in marks.isna().items():
        if unknown.any():
            raise UserError(
                f"Line {lines[unknown].iloc[0]} has {columns[name][unknown].iloc[0][:30]!r} in the "
                f"column {name}, where 0 or 1 should be. Mend it, or check data.label_column."
            )
    names = columns.columns.to_numpy()
    return pd.Series(
        [repr(names[row].tolist()) for row in marks.to_numpy(bool)], dtype="str"
    ).set_axis(columns.index)


def label_sets(table: pd.DataFrame, renames: dict[str, str | None]) -> pd.Series:
    """Each row's classes as a sorted tuple. A blank cell means that no class applies."""
    cells = {cell: labels_in_cell(cell) for cell in table["label"].unique()}
    if _are_vectors(list(cells.values())):
        cells = {
            cell: [str(place) for place, mark in enumerate(marks) if INDICATORS[label_key(mark)]]
            for cell, marks in cells.items()
        }
    if cells and max(map(len, cells.values())) == 1:
        first = table.iloc[0]
        warn_of_data(
            f"No row has more than one label: {place_of(first)} has {first['label'][:40]!r}. "
            "Put commas between a text's labels, or set data.task to single_label or regression."
        )
    names = named_classes({label for labels in cells.values() for label in labels}, renames)
    sets = {
        cell: tuple(sorted_classes(filter(None, map(names.get, labels))))
        for cell, labels in cells.items()
    }
    return pd.Series([sets[cell] for cell in table["label"]], table.index, object)


def _are_vectors(lists: list[list[str]]) -> bool:
    """Whether cells such as [0, 1, 0] have a mark for every class, and do not name classes."""
    lengths = {len(items) for items in lists if items}
    marks = {label_key(item) for items in lists for item in items}
    return len(lengths) == 1 and lengths != {1} and marks <= {"0", "1", "true", "false"}
