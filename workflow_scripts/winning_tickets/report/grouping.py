"""Grouping a table's rows as figures show them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from winning_tickets.pruning.search import Method, Role
from winning_tickets.report.names import headings
from winning_tickets.study.plan import Study
from winning_tickets.study.series import Point, grouped, method_named

# The columns that identify a point of a series. All seeds share them.
POINT = ["model", "cleaning", "method", "rewind", "target_sparsity"]


def by_model(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each model and cleaning, keyed by their heading, in the table's order."""
    return {str(heading): rows for heading, rows in table.groupby(headings(table), sort=False)}


def by_series(table: pd.DataFrame, *more: str) -> Iterator[tuple[tuple[Any, ...], pd.DataFrame]]:
    """A group for each method and rewind, and each value of `more`, in the table's order."""
    keys = [table[column] for column in ("model", "cleaning", "method", "rewind", *more)]
    return iter(table.groupby(keys, sort=False, dropna=False))


def methods_of(table: pd.DataFrame) -> list[Method]:
    return list(map(method_named, table["method"]))


def has_role(table: pd.DataFrame, *roles: Role) -> pd.Series:
    """For each row, whether its method has one of these roles."""
    return pd.Series([method.role in roles for method in methods_of(table)], table.index, bool)


def dense_and_sparsest(study: Study) -> list[Point]:
    """Each dense run once, and the sparsest point of each method and control."""
    parents = {p.run.folder for p in study.ticket_search if p.method.role is Role.PARENT}
    sparsest = {
        series: max(by_sparsity) for series, by_sparsity in grouped(study.ticket_search).items()
    }
    return [point for point in study.baselines if point.run.folder not in parents] + [
        point
        for point in study.ticket_search
        if point.method.role is not Role.REWIND_POINT
        and point.run.sparsity == sparsest[point.series]
    ]
