"""The data card: what became of every row, and how much of the texts each model sees."""

from pathlib import Path

import pandas as pd

from winning_tickets.artifacts.file_names import DATA_CARD, NOTICED
from winning_tickets.escaping import as_spreadsheet_text
from winning_tickets.files import Json, write_bytes
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.report.publish import csv_text

Counts = dict[str, int]
# The number of rows that are kept, by split and class.
Kept = dict[str, Counts]

_MEANINGS = {
    "read": "Rows of data in the raw files",
    "split": "Rows in the splits",
    "negated": "Added: the negated form of a training text",
    "empty": "Dropped: no text, or no label",
    "left_out": "Dropped: data.labels leaves the label out",
    "undated": "Dropped: split.order_column is blank",
    "group_held_out": "Dropped: a training row whose group has validation or test rows",
    "rare_class": "Dropped: split.min_class_rows leaves the class out",
    "equal_to_held_out": "Dropped: a training text that is also a validation or test text",
    "in_training_file": "Dropped: a held-out text that the given model may have learnt",
    "twin": "Dropped: apart from punctuation, it is a text of another split's group or date",
    "duplicate": "Dropped: repeats an earlier text",
    "conflicting": "Dropped: the same text has another label elsewhere",
    "kept": "Kept",
}
# These counts overlap with the outcomes above, so they have a table of their own.
_NOTICED = {
    "test_equal_to_validation": "Test texts that are also validation texts",
    "test_like_training": "Test texts that equal a training text apart from punctuation",
    "without_label": "Rows to which no class applies",
    "second_text": "Rows of a file whose second column of text is not read",
    "spilled": "Rows with text in unnamed columns, which is not read",
}
_TOKEN_COLUMNS = ["model", "cleaning", "max_length", "rows", "tokens", "cut_rows", "unknown_tokens"]


def splits_card(splits: Json) -> tuple[Counts, Kept, Kept]:
    return splits["counts"] | splits["noticed"], splits["rows"], splits.get("labels", {})


def cleaned_card(splits: Json, cleaned: Json) -> tuple[Counts, Kept, Kept]:
    before, dropped = splits["counts"]["kept"], cleaned["training_rows_dropped"]
    kept = sum(sum(classes.values()) for classes in cleaned["rows"].values())
    added = {"negated": cleaned["negated_rows"]} if "negated_rows" in cleaned else {}
    noticed = {"test_equal_to_validation": cleaned["test_rows_equal_to_validation"]}
    counts = {"split": before, **added, **dropped, "kept": kept, **noticed}
    return counts, cleaned["rows"], cleaned.get("labels", {})


def write_data_card(folder: Path, counts: Counts, kept: Kept, labels: Kept) -> None:
    outcomes = {name: rows for name, rows in counts.items() if name not in ("kept", *_NOTICED)}
    rows = [(outcome, "", "", rows) for outcome, rows in outcomes.items()]
    rows += [
        ("kept", split, as_spreadsheet_text(label), rows)
        for split, classes in kept.items()
        for label, rows in classes.items()
    ]
    table = pd.DataFrame(rows, columns=["outcome", "split", "label", "rows"])
    write_bytes(folder / f"{DATA_CARD}.csv", table.to_csv(index=False).encode())
    noticed = pd.DataFrame(_only(counts, _NOTICED).items(), columns=["noticed", "rows"])
    write_bytes(folder / NOTICED, noticed.to_csv(index=False).encode())
    parts = ["# Data card\n", *(table.markdown() for table in printed_card(counts, kept, labels))]
    write_bytes(folder / f"{DATA_CARD}.md", "\n".join(parts).encode())


def printed_card(counts: Counts, kept: Kept, labels: Kept) -> list[PrintedTable]:
    """`labels` has the rows of each class, if a row may have several."""
    noticed = _columns("Noticed", counts, _NOTICED)
    tables = [
        PrintedTable.of(_columns("Outcome", counts, _MEANINGS), "What became of every row."),
        _by_split(kept, "The rows that are kept."),
    ]
    if labels:
        tables.append(_by_split(labels, "The rows of each class. A row may have several, or none."))
    if noticed["Rows"]:
        tables.append(PrintedTable.of(noticed, "What may make scores misleading."))
    return tables


def _by_split(kept: Kept, caption: str) -> PrintedTable:
    classes = pd.DataFrame(kept).fillna(0).astype(int)
    splits = {split.capitalize(): numbers(classes[split], ",") for split in kept}
    return PrintedTable.of({"Class": classes.index, **splits}, caption)


def _columns(title: str, counts: Counts, meanings: dict[str, str]) -> dict[str, list[str]]:
    listed = _only(counts, meanings)
    return {title: [meanings[name] for name in listed], "Rows": numbers(listed.values(), ",")}


def _only(counts: Counts, names: dict[str, str]) -> Counts:
    return {name: rows for name, rows in counts.items() if name in names}


def token_counts(dataset: DatasetPlan) -> pd.DataFrame:
    rows = []
    for (model, cleaning, _), tokens in dataset.tokens.items():
        if dataset.has(tokens):
            summary = dataset.summary(tokens)
            counts = {name: sum(summary[name].values()) for name in ("rows", "tokens")}
            counts |= {name: summary[name] for name in ("cut_rows", "unknown_tokens")}
            limit = summary.get("limit", tokens.max_length)
            rows.append({"model": model, "cleaning": cleaning, "max_length": limit, **counts})
    return pd.DataFrame(rows, columns=_TOKEN_COLUMNS)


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
