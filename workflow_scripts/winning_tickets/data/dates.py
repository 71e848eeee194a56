"""Reading the column `split.order_column`: numbers, or dates as people write them."""

import re
import warnings

import pandas as pd

from winning_tickets.data.rows import place_of
from winning_tickets.errors import UserError

# Dates whose three fields may stand in any order, each with what follows it, such as a time.
_WITH_SEPARATORS = r"^(?:[A-Za-z]+\.?,? +)?(\d{1,2})[-/. ] ?(\d{1,2})[-/. ] ?(\d{4}|\d{2})\b,?(.*)$"
_WITHOUT_SEPARATORS = r"^(\d{1,2})(\d{2})((?:19|20)\d{2}|(?<=^\d{4})\d{2})()$"
_MONTH_BY_NAME = r"^(\d{1,2})[-/. ]([A-Za-z]{3})[a-z]*[-/. ](\d{2})\b,?(.*)$"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# Months that would sort wrongly as numbers, such as 04.2021, and how to rewrite them.
_MONTH_AND_YEAR = {
    r"^(0?[1-9]|1[0-2])[-/.]?((?:19|20)\d{2})$": r"\2-\1-01",
    r"^((?:19|20)\d{2})\.(0?[1-9]|1[0-2])$": r"\1-\2-01",
}
_TWO_FIELDS = r"^(\d{1,2})[.,]?(\d{2})$"
_MOST_YEARS = 20
_TIME_FIRST = r"^(\d{1,2}:\d{2}(?::\d{2})?(?: ?[AaPp][Mm])?),? +(.+)$"
# pandas knows no time zone by its letters but UTC. These are the ones that RFC 5322 allows.
_ZONES = {"EDT": 4, "EST": 5, "CDT": 5, "CST": 6, "MDT": 6, "MST": 7, "PDT": 7, "PST": 8}
_FIRST_YEAR_OF_THE_1900S = 69


def order_of(table: pd.DataFrame, date_order: str | None) -> pd.Series:
    """The rank of each row's cell `order`. Equal dates have equal ranks."""
    cells = table["order"].str.strip()
    # Python strings get Python's regular expressions, which can look behind.
    readings = _readings(pd.Series(cells.unique(), cells.unique(), object), date_order)
    valid = {name: values for name, values in readings.items() if values.notna().all()}
    if not valid:
        best = min(readings.values(), key=lambda values: int(values.isna().sum()))
        row = table[cells.map(best.isna())].iloc[0]
        raise UserError(
            f"split.order_column: {place_of(row)} has {row['order'][:40]!r}, which is no number "
            "and no date with a clear year, or does not fit split.date_order or the other rows. "
            "Write dates as 2024-12-31."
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
    for pattern, as_date in _MONTH_AND_YEAR.items():
        if cells.str.fullmatch(pattern).mean() > 0.5:
            return {"": _times(cells.str.replace(pattern, as_date, regex=True))}
    if readings := _short_months(cells, date_order):
        return readings
    if cells.str.fullmatch(_WITHOUT_SEPARATORS).all():
        readings = _dates(cells.str.extract(_WITHOUT_SEPARATORS), date_order)
        # Digits that make no dates in any order are plain numbers.
        if date_order or any(dates.notna().all() for dates in readings.values()):
            return readings
    with_points = cells.str.replace(r"^(-?\d+),(\d{1,2})$", r"\1.\2", regex=True)
    if (numbers := pd.to_numeric(with_points, errors="coerce")).notna().mean() > 0.5:
        return {"": numbers}

    cells = cells.str.replace(_TIME_FIRST, r"\2 \1", regex=True)
    named = cells.str.extract(_MONTH_BY_NAME).dropna()
    named[1] = named[1].str.lower().map({name: str(n) for n, name in enumerate(_MONTHS, start=1)})
    fields = pd.concat([cells.str.extract(_WITH_SEPARATORS), named]).dropna()
    others = _times(cells.drop(fields.index))
    readings = _dates(fields, date_order) if len(fields) else {"": others[:0]}
    if len(named) and not date_order:
        del readings["mdy"]
    return {
        name: pd.concat([others, dates]).reindex(cells.index) for name, dates in readings.items()
    }


def _short_months(cells: pd.Series, date_order: str | None) -> dict[str, pd.Series]:
    """Cells such as 04.21 look like numbers, and as numbers would sort by their month."""
    # A spreadsheet drops the last zero of 04.20.
    whole = cells.str.replace(r"^(\d\d?[.,]\d)$", r"\g<1>0", regex=True)
    fields = whole.str.extract(_TWO_FIELDS).dropna().astype(int)
    has_mark = cells.str.fullmatch(r"\d\d?[.,]\d\d").mean() > 0.5
    if not (has_mark or (cells.str.fullmatch(r"\d{4}").all() and cells.min().startswith("0"))):
        return {}
    is_month = (fields.ge(1) & fields.le(12)).all()
    if len(fields) <= len(cells) / 2 or not is_month.any():
        return {}
    first, second = (fields[place].reindex(cells.index) for place in (0, 1))
    by_first, by_second = 100 * first + second, 100 * second + first
    if date_order:
        return {"": by_first if date_order == "ymd" else by_second}
    # Years hardly span more than two decades. Days do.
    if is_month[1] and not is_month[0] and first.max() - first.min() < _MOST_YEARS:
        return {"": by_first}
    raise UserError(
        f"split.order_column: {cells.iloc[0]!r} may be a month and a year, a day and a month, or a "
        "number. Write dates as 2021-04 or 2021-04-30. Or set split.date_order: to mdy or dmy if "
        "the larger unit comes last, and to ymd if it comes first or these are numbers."
    )


def _dates(fields: pd.DataFrame, date_order: str | None) -> dict[str, pd.Series]:
    """`fields` has a date's three numbers as they stand, and what follows them."""
    first, last, orders = fields[0], fields[2], ["dmy", "mdy"]
    # A year in two digits may come first. That is likely only if the first field varies less.
    if (last.str.len() == 2).all() and first.nunique() < last.nunique():
        orders.append("ymd")
    return {order: _in_order(fields, order) for order in ([date_order] if date_order else orders)}


def _in_order(fields: pd.DataFrame, order: str) -> pd.Series:
    day, month, year = (fields[order.index(part)].astype("str") for part in "dmy")
    century = (year.astype(int) < _FIRST_YEAR_OF_THE_1900S).map({True: "20", False: "19"})
    year = year.where(year.str.len() == 4, century + year.str.zfill(2))
    iso = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2)
    # A lenient parser would swap day and month where only that fits, so they are checked first.
    exists = pd.to_datetime(iso, format="%Y-%m-%d", errors="coerce").notna()
    return _times((iso + fields[3].astype("str"))[exists]).reindex(fields.index)


def _times(cells: pd.Series) -> pd.Series:
    """A date must start with its year or name its month, or pandas would guess, as for Dec-20."""
    cells = cells.astype("str")
    is_clear = cells.str.contains(r"^\d{4}|[A-Za-z]{3}.*\b\d{4}\b")
    zones = re.compile(rf"\b({'|'.join(_ZONES)})\b")
    cells = cells.str.replace(zones, lambda zone: f"-0{_ZONES[zone[1]]}00", regex=True)
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(cells.where(is_clear), format="mixed", utc=True, errors="coerce")
    return times.dt.as_unit("us")
