"""The part of the data card that says how much of the texts each model sees."""

from pathlib import Path

import pandas as pd

from winning_tickets.artifacts.file_names import DATA_CARD
from winning_tickets.files import write_bytes
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.report.publish import csv_text

_COLUMNS = ["model", "cleaning", "max_length", "rows", "tokens", "cut_rows", "unknown_tokens"]


def token_counts(dataset: DatasetPlan) -> pd.DataFrame:
    rows = []
    for (model, cleaning, _), tokens in dataset.tokens.items():
        if dataset.has(tokens):
            summary = dataset.summary(tokens)
            counts = {name: sum(summary[name].values()) for name in ("rows", "tokens")}
            counts |= {name: summary[name] for name in ("cut_rows", "unknown_tokens")}
            limit = summary.get("limit", tokens.max_length)
            rows.append({"model": model, "cleaning": cleaning, "max_length": limit, **counts})
    return pd.DataFrame(rows, columns=_COLUMNS)


def printed_tokens(table: pd.DataFrame) -> PrintedTable:
    columns = {
        "Model": names.member_names(table).tolist(),
        "Tokens a text": numbers(table["tokens"] / table["rows"], ".1f"),
        "Limit": numbers(table["max_length"], ","),
        "Texts that are cut": numbers(table["cut_rows"], ",.0f"),
        "Unknown tokens": numbers(table["unknown_tokens"].astype(float) / table["tokens"], ".1%"),
    }
    return PrintedTable.of(columns, "How much of the texts each model sees.")


def write_token_card(dataset: DatasetPlan, folder: Path) -> None:
    table = token_counts(dataset)
    write_bytes(folder / f"{DATA_CARD}.csv", csv_text(table).encode())
    write_bytes(folder / f"{DATA_CARD}.md", printed_tokens(table).markdown().encode())
