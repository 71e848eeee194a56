"""deployment.csv: each export's latency, size, score and verdict."""

import pandas as pd

from winning_tickets.analysis.deployment import judge_exports
from winning_tickets.report import names, offers
from winning_tickets.report.printed import Columns, PrintedTable

tabulate = judge_exports


def printed(table: pd.DataFrame) -> PrintedTable:
    headings = names.headings(table) + ", batch size " + table["batch_size"].astype(str)
    table = table.iloc[pd.factorize(headings)[0].argsort(kind="stable")]
    columns: Columns = {
        "Model": offers.model_names(table),
        "Format": table["format"].map(names.format_name),
        "ms": map(names.two_digits, table["milliseconds"]),
        "Speed-up": map(names.two_digits, table["speedup"]),
        "MB": map(names.three_digits, table["megabytes"]),
        **offers.judged_columns(table),
        "Verdict": table["held_out_verdict"] + table["chosen"].map({True: "*", False: ""}),
    }
    caption = (
        f"Exported models, with the milliseconds for a text on {names.machine_phrase(table)}. "
        f"{offers.judged_caption(table)} Of a cut model, only the last format is put to that "
        "test, and a masked model or a control is not. A verdict is of one file, and leaves out "
        "the luck of its seed. * marks the answer."
    )
    minor = ["ms", "ECE"]
    return PrintedTable.of(columns, caption, headings[table.index], minor)
