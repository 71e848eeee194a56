"""A row of a raw file, whatever its format."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from winning_tickets.errors import UserError

# How many rows of titles or notes may stand above a table's header.
MAX_TITLE_ROWS = 10


class Row(NamedTuple):
    # Counted from 1, as in an editor. Line 0 holds column names that the format itself supplies.
    line: int
    cells: Sequence[object]

    @property
    def is_blank(self) -> bool:
        return all(cell is None or not str(cell).strip() for cell in self.cells)

    def text(self, column: int, strict: bool = True) -> str:
        """A cell as a string, with 1.0 as "1". `strict` refuses lists, dicts and bytes."""
        match cell := self.cells[column]:
            case str():
                return cell
            case None:
                return ""
            case float() if math.isnan(cell):
                return ""
            case float() if cell.is_integer():
                return str(int(cell))
            case list() | dict() | bytes() if strict:
                raise UserError(
                    f"Line {self.line} has a {type(cell).__name__} in column {column}, where one "
                    "text or label should be. Check data.text_column and data.label_column or, "
                    "for a list of labels, set data.task: multi_label."
                )
        return str(cell)


def place_of(row: pd.Series) -> str:
    """Where a row of `read_labelled` stands, for a message."""
    return f"line {row['line']} of {row['file']}"
