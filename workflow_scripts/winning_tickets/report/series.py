"""Grouping a table's rows as figures show them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from winning_tickets.report.names import headings
from winning_tickets.study.plan import Study
from winning_tickets.study.point import Point

POINT = ["model", "cleaning", "method", "rewind", "target_sparsity"]


def by_model(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By the heading of a model and cleaning, in the table's order."""
    return {str(heading): rows for heading, rows in table.groupby(headings(table), sort=False)}


def by_series(table: pd.DataFrame, *more: str) -> Iterator[tuple[tuple[Any, ...], pd.DataFrame]]:
    """A group for each method and rewind, and each value of `more`, in the table's order."""
    keys = [table[column] for column in ("model", "cleaning", "method", "rewind", *more)]
    return iter(table.groupby(keys, sort=False, dropna=False))


def compared(runs: pd.DataFrame) -> pd.DataFrame:
    """Those that are judged against a parent."""
    return runs[runs["parent"].notna() & (runs["method"] != "rewind_point")]


def extremes(study: Study) -> list[Point]:
    """The dense runs, each once, and of every other series the sparsest."""
    parents = {point.run.folder for point in study.ticket_search if point.method == "dense"}
    sparsest: dict[tuple[object, ...], float] = {}
    for point in study.ticket_search:
        sparsest[point.series] = max(sparsest.get(point.series, 0), point.run.sparsity)
    return [point for point in study.baselines if point.run.folder not in parents] + [
        point
        for point in study.ticket_search
        if point.method != "rewind_point" and point.run.sparsity == sparsest[point.series]
    ]
