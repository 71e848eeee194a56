"""Finding a table's rows by their series, point or role."""

import pandas as pd

from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import Point, grouped, method_named
from winning_tickets.pruning.search import Method, Role

# The columns that identify a series, and a point of it. All seeds share them.
SERIES = ["model", "cleaning", "method", "criterion", "mask_from", "rewind"]
POINT = [*SERIES, "target_sparsity"]


def by_series(table: pd.DataFrame, *more: str) -> list[pd.DataFrame]:
    """The rows of each series, and of each value of `more`, in the table's order."""
    keys = [table[column] for column in ("dataset", *SERIES, *more) if column in table]
    return [rows for _, rows in table.groupby(keys, sort=False, dropna=False)]


def looked_up(table: pd.DataFrame, other: pd.DataFrame, column: str) -> pd.Series:
    """For each row, that column in the other table's row of the same point, if it has one."""
    values = dict(zip(_point_keys(other), other[column], strict=True))
    return pd.Series(map(values.get, _point_keys(table)), table.index)


def same(table: pd.DataFrame, row: pd.Series, columns: list[str]) -> pd.DataFrame:
    """The rows that agree with `row` in these columns. Missing values agree with each other."""
    for column in columns if len(table) else []:
        cells, value = table[column], row[column]
        table = table[cells.isna() if pd.isna(value) else cells == value]
    return table


def _point_keys(table: pd.DataFrame) -> list[tuple[object, ...]]:
    """A missing value becomes None, since NaN does not equal itself."""
    rows = table.reindex(columns=POINT).itertuples(index=False)
    return [tuple(None if pd.isna(value) else value for value in row) for row in rows]


def methods_of(table: pd.DataFrame) -> list[Method]:
    return list(map(method_named, table["method"]))


def has_role(table: pd.DataFrame, *roles: Role) -> pd.Series:
    """For each row, whether it has one of these roles: its method's, unless it is a transfer."""
    own = pd.Series([method.role in roles for method in methods_of(table)], table.index, bool)
    return own.mask(table["mask_from"].notna(), Role.TRANSFER in roles)


def dense_and_sparsest(dataset: DatasetPlan) -> list[Point]:
    """Each dense run once, and the sparsest point of each method and control."""
    parents = {p.run.folder for p in dataset.ticket_search if p.method.role is Role.PARENT}
    sparsest = {
        series: max(by_sparsity) for series, by_sparsity in grouped(dataset.ticket_search).items()
    }
    return [point for point in dataset.baselines if point.run.folder not in parents] + [
        point
        for point in dataset.ticket_search
        if point.role not in (Role.REWIND_POINT, Role.TRANSFER)
        and point.run.sparsity == sparsest[point.series]
    ]
