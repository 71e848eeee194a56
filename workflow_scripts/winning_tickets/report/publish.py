"""Writing a table and its figure to their fixed paths."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from winning_tickets.files import write_bytes
from winning_tickets.report.escaping import as_spreadsheet_text
from winning_tickets.report.style import figure_style, save_figure


def publish(
    results: Path,
    name: str,
    table: pd.DataFrame,
    draw: Callable[[pd.DataFrame], Figure] | None = None,
) -> None:
    texts: pd.DataFrame = table.select_dtypes("str")
    safe = table.assign(**texts.map(as_spreadsheet_text, na_action="ignore"))
    write_bytes(results / f"tables/{name}.csv", safe.to_csv(index=False).encode())
    if draw:
        with figure_style():
            save_figure(draw(table), results / "figures" / name)
