"""deployment.csv: each export's latency, size, score and verdict."""

import pandas as pd

from winning_tickets.analysis.deployment import are_references, judge_exports
from winning_tickets.report import names
from winning_tickets.report.printed import Columns, PrintedTable, numbers, points_gained

tabulate = judge_exports


def printed(table: pd.DataFrame) -> PrintedTable:
    headings = names.headings(table) + ", batch size " + table["batch_size"].astype(str)
    table = table.iloc[pd.factorize(headings)[0].argsort(kind="stable")]
    is_compared = ~are_references(table)
    verdicts = table["verdict"] + table["chosen"].map({True: "*", False: ""})
    columns: Columns = {
        "Model": names.point_names(table),
        "Format": table["format"].map(names.format_name),
        "ms": map(names.two_digits, table["milliseconds"]),
        "Speed-up": map(names.two_digits, table["speedup"]),
        "MB": map(names.three_digits, table["megabytes"]),
        names.metric_heading(table): numbers(table["score"]),
        "Points gained": pd.Series(points_gained(table), table.index).where(is_compared, ""),
        "Verdict": verdicts.where(is_compared, ""),
    }
    caption = (
        f"Exported models, with the milliseconds for a text on {names.machine_phrase(table)}. "
        "Speed-up and points are over the dense model in transformers, on the test rows, with the "
        "paired 90% interval over rows. A model matches if it is shown to lose less than "
        f"{names.points(table['margin'].iloc[0])}. "
        "That verdict is of one file, and leaves out the luck of its seed. * marks the one that "
        "the validation rows choose."
    )
    minor = ["ms", names.metric_heading(table)]
    return PrintedTable.of(columns, caption, headings[table.index], minor)
