"""The few exports that a user chooses from, as a table."""

import pandas as pd

from winning_tickets.report import names
from winning_tickets.report.printed import Columns, PrintedTable, numbers
from winning_tickets.tasks import Regression


def printed(offers: pd.DataFrame) -> PrintedTable:
    marks = offers["chosen"].map({True: "*", False: ""})
    formats = offers["format"].map(names.format_name)
    columns: Columns = {
        "No.": [f"{number}{mark}" for number, mark in enumerate(marks, start=1)],
        "Model": map(", ".join, zip(model_names(offers), formats, strict=True)),
        "ms": map(names.two_digits, offers["milliseconds"]),
        "MB": map(names.three_digits, offers["megabytes"]),
        **judged_columns(offers),
    }
    caption = f"From the safest to the smallest. * is the answer. {judged_caption(offers)}"
    return PrintedTable.of(columns, caption)


def model_names(table: pd.DataFrame) -> list[str]:
    """A cut says if it is of the student."""
    is_cut_student = table["student"].notna() & (table["target_sparsity"] > 0)
    pairs = zip(names.point_names(table), is_cut_student, strict=True)
    return [f"Student, {names.uncapitalised(name)}" if is_so else name for name, is_so in pairs]


def judged_columns(table: pd.DataFrame) -> Columns:
    is_score = table["metric"].iloc[0] in Regression.metrics
    return {
        "Points lost": [_loss(row) for _, row in table.iterrows()],
        "Agreement": numbers(table["agreement"], ".3f" if is_score else ".1%"),
        "ECE": numbers(table["ece"]),
        "Verdict": table["held_out_verdict"],
    }


def judged_caption(table: pd.DataFrame) -> str:
    row = table.iloc[0]
    return (
        f"Points of {names.metric_name(table)} and agreement are against the dense model, on "
        f"{row['held_out_rows']:,} held-out rows, with the 90% interval. "
        + "ECE is the expected calibration error. "
        * int(table["ece"].notna().any())
        + f"A model matches if it is shown to lose less than {names.points(row['margin'])}, and so "
        "is each that was tested before it."
    )


def _loss(row: pd.Series) -> str:
    if row["exact"]:
        return "0"
    gains = row[["held_out_difference", "held_out_upper", "held_out_lower"]].astype(float)
    loss, least, most = numbers(-100 * gains, "z.1f")
    return f"{loss} ({least} to {most})" if loss else f"{least} to {most}" if most else ""
