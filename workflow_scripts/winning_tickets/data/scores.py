"""Reading the labels of regression."""

import numpy as np
import pandas as pd

from winning_tickets.data.rows import place_of
from winning_tickets.data.warnings import warn_of_data
from winning_tickets.errors import UserError
from winning_tickets.tasks.labels import label_key


def scores(table: pd.DataFrame, renames: dict[str, str | None]) -> pd.Series:
    """Each row's label as a number, or NaN if `renames` leaves it out."""
    cells = table["label"].str.strip().str.replace("\N{MINUS SIGN}", "-")
    if renames:
        cells = cells.map(lambda cell: renames.get(label_key(cell), cell)).astype("str")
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
    _warn_of_a_total(numbers.dropna(), table)
    has_point = cells.str.contains(".", regex=False, na=False)
    in_threes = cells[has_point].str.fullmatch(r"[1-9]\d{0,2}\.\d{3}").all()
    if in_threes and numbers[~has_point].median() > numbers[has_point].median() * 10:
        row = table[has_point].iloc[0]
        warn_of_data(
            f"The point in the score {row['label']!r} ({place_of(row)}) is read as a decimal "
            "point. If it marks thousands, save the scores without it."
        )
    return numbers


def _warn_of_a_total(numbers: pd.Series, table: pd.DataFrame) -> None:
    """A spreadsheet's last row may be its sum, which would outweigh all true scores."""
    for _, of_file in numbers.groupby(table["file"], observed=True):
        last, others = of_file.iloc[-1], of_file.iloc[:-1]
        if abs(last) > 2 * others.abs().max() and np.isclose(last, others.sum(), rtol=1e-3):
            warn_of_data(
                f"The score in {place_of(table.loc[of_file.index].iloc[-1])} is the sum of those "
                "above it. If that row is a total, delete it."
            )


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
