"""One module for each exhibit in `plan/exhibits.py`. Each implements the protocol `Maker`."""

from importlib import import_module
from typing import Protocol, cast

import pandas as pd

from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.exhibits import Exhibit
from winning_tickets.report.printed import PrintedTable
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import Plot


class Maker(Protocol):
    def tabulate(self, dataset: DatasetPlan, *verdicts: pd.DataFrame) -> pd.DataFrame:
        """Of one data set. An exhibit that is made `from_verdicts` is given those too."""

    def printed(self, table: pd.DataFrame) -> PrintedTable:
        """Defined only if the exhibit has a table."""

    def plot(self, table: pd.DataFrame, sheet: Sheet) -> Plot:
        """Defined only if the exhibit has a figure."""


def maker(exhibit: Exhibit) -> Maker:
    return cast(Maker, import_module(f"{__name__}.{exhibit.name}"))
