"""Reading the labels of regression."""

import numpy as np
import pandas as pd

from winning_tickets.data.rows import place_of
from winning_tickets.data.warnings import warn_of_data
from winning_tickets.errors import UserError
from winning_tickets.labels import label_key

_MISSING = ["na", "nan", "n/a", "#n/a", "null", "none"]


def scores(table: pd.DataFrame, renames: dict[str, str | None]) -> pd.Series:
    """Each row's label as a number, or NaN if it is missing or `renames` leaves it out."""
    cells = table["label"].str.strip().str.replace("\N{MINUS SIGN}", "-")
    if renames:
        cells = cells.map(lambda cell: renames.get(label_key(cell), cell)).astype("str")
    cells = cells.mask(cells.str.casefold().isin(_MISSING))
    numbers = pd.to_numeric(_with_decimal_points(cells, table), errors="coerce").astype(float)
    if (unread := cells.notna() & ~np.isfinite(numbers)).any():
        row = table[unread].iloc[0]
        raise UserError(
            f"data.task is regression, but {place_of(row)} has the label {row['label'][:40]!r}, "
            "which is no plain number. Set data.task to single_label or multi_label, check "
            "data.label_column, or give the label a number in data.labels."
        )
    if numbers.nunique() == 2:
        warn_of_data(
            "The labels have only two values. If they are classes, set data.task: single_label."
        )
    return numbers


def _with_decimal_points(cells: pd.Series, table: pd.DataFrame) -> pd.Series:
    """Reads 3,5 as 3.5, as much of Europe writes it, unless the column has decimal points too."""
    with_comma = cells[cells.str.contains(",", na=False)]
    if with_comma.empty or cells.str.contains(".", regex=False, na=False).any():
        return cells
    if with_comma.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+").all():
        row = table.loc[with_comma.index].iloc[0]
        raise UserError(
            f"The comma in the score {row['label']!r} ({place_of(row)}) may mark thousands or "
            "decimals. Save the scores with a decimal point, and no mark for thousands."
        )
    # Lists of class numbers, such as 4,27, look the same.
    row = table.loc[with_comma.index].iloc[0]
    if len(with_comma) < cells.count() / 2 and (with_comma.str.count(",") == 1).all():
        warn_of_data(
            f"The label {row['label'][:40]!r} ({place_of(row)}) is read as one number with a "
            "decimal comma. If it lists classes, set data.task: multi_label."
        )
    return cells.str.replace(",", ".")
