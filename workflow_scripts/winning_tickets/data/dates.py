"""Reading the column `split.order_column`: numbers, or dates as people write them."""

import re
import warnings

import pandas as pd

from winning_tickets.data.rows import place_of
from winning_tickets.errors import UserError

# 3/4/2021, 03.04.21 or 03042021, perhaps after a weekday and before a time.
_IN_DIGITS = (
    r"^(?:[A-Za-z]+\.?,? +)?(\d{1,2})[-/. ] ?(\d{1,2})[-/. ] ?(\d{4}|\d{2})\b,?(.*)$",
    r"^(\d{1,2})(\d{2})((?:19|20)\d{2})()$",
)
_MONTH_AND_YEAR = r"^(\d{1,2})[-/.]((?:19|20)\d{2})$"
# pandas knows no time zone by its letters but UTC. These are the ones that RFC 5322 allows.
_ZONES = {"EDT": 4, "EST": 5, "CDT": 5, "CST": 6, "MDT": 6, "MST": 7, "PDT": 7, "PST": 8}
_FIRST_YEAR_OF_THE_1900S = 69


def order_of(table: pd.DataFrame, date_order: str | None) -> pd.Series:
    """The rank of each row's cell `order`. Equal dates have equal ranks."""
    cells = table["order"].str.strip()
    distinct = pd.Series(cells.unique(), cells.unique())
    readings = _readings(distinct, date_order)
    valid = {name: values for name, values in readings.items() if values.notna().all()}
    if not valid:
        best = min(readings.values(), key=lambda values: int(values.isna().sum()))
        row = table[cells.map(best.isna())].iloc[0]
        raise UserError(
            f"split.order_column: {place_of(row)} has {row['order'][:40]!r}, which is no date or "
            "number, or does not fit split.date_order or the other rows. Write dates as 2024-12-31."
        )
    first, *others = (values.rank(method="dense") for values in valid.values())
    for other in others:
        if not first.equals(other):
            row = table[cells.map(first != other)].iloc[0]
            parts = "day, month and year" if "ymd" in valid else "day and month"
            raise UserError(
                f"split.order_column: {parts} are ambiguous, as in {row['order'][:40]!r} "
                f"({place_of(row)}). Set split.date_order to {' or '.join(valid)}."
            )
    return cells.map(first)


def _readings(cells: pd.Series, date_order: str | None) -> dict[str, pd.Series]:
    """The cells' values under each order of day, month and year that they may be written in."""
    if cells.str.fullmatch(_MONTH_AND_YEAR).all():
        return {"": _times(cells.str.replace(_MONTH_AND_YEAR, r"\2-\1-01", regex=True))}
    numbers = pd.to_numeric(
        cells.str.replace(r"^(-?\d+),(\d{1,2})$", r"\1.\2", regex=True), errors="coerce"
    )
    is_packed = cells.str.fullmatch(_IN_DIGITS[1]).all()
    if numbers.notna().mean() > 0.5 and not is_packed:
        return {"": numbers}
    fields = cells.str.extract(_IN_DIGITS[1] if is_packed else _IN_DIGITS[0]).dropna()
    if fields.empty:
        return {"": _times(cells)}
    # A year in two digits may come first. That is likely only if the first field varies less.
    may_start_with_year = (fields[2].str.len() == 2).all() and fields[0].nunique() < fields[
        2
    ].nunique()
    orders = [date_order] if date_order else ["dmy", "mdy", *["ymd"] * bool(may_start_with_year)]
    others = _times(cells.drop(fields.index))
    return {
        order: pd.concat([others, _dated(fields, order)]).reindex(cells.index) for order in orders
    }


def _dated(fields: pd.DataFrame, order: str) -> pd.Series:
    """`fields` has a date's three numbers as they stand, and what follows them."""
    day, month, year = (fields[order.index(part)] for part in "dmy")
    century = (year.astype(int) < _FIRST_YEAR_OF_THE_1900S).map({True: "20", False: "19"})
    year = year.where(year.str.len() == 4, century + year.str.zfill(2))
    iso = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2)
    # A lenient parser would swap day and month where only that fits, so they are checked first.
    exists = pd.to_datetime(iso, format="%Y-%m-%d", errors="coerce").notna()
    return _times((iso + fields[3])[exists]).reindex(fields.index)


def _times(cells: pd.Series) -> pd.Series:
    zones = re.compile(rf"\b({'|'.join(_ZONES)})\b")
    cells = cells.str.replace(zones, lambda zone: f"-0{_ZONES[zone[1]]}00", regex=True)
    with warnings.catch_warnings(action="ignore"):
        return pd.to_datetime(cells, format="mixed", utc=True, errors="coerce").dt.as_unit("us")
