"""A row of a raw file, whatever its format."""

from collections.abc import Sequence
from typing import NamedTuple

from winning_tickets.errors import UserError

# Above a table's header.
MAX_TITLE_ROWS = 10


class Row(NamedTuple):
    # From 1, as an editor or a spreadsheet counts. A parquet file's first record is line 1.
    line: int
    cells: Sequence[object]

    @property
    def is_blank(self) -> bool:
        return all(cell is None or not str(cell).strip() for cell in self.cells)

    def text(self, column: int, strict: bool = True) -> str:
        """A cell as a person would have typed it. If `strict`, it must hold one plain value."""
        match cell := self.cells[column]:
            case str():
                return cell
            case None:
                return ""
            case float() if cell != cell:
                return ""
            case float() if cell.is_integer():
                return str(int(cell))
            case list() | dict() | bytes() if strict:
                raise UserError(
                    f"Line {self.line} has a {type(cell).__name__} in column {column}, where one "
                    "text or label should be. Check data.text_column and data.label_column."
                )
        return str(cell)
