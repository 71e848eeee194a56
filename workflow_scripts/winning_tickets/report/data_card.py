"""The data card: what became of every row."""

from pathlib import Path

import pandas as pd

from winning_tickets.escaping import as_spreadsheet_text
from winning_tickets.files import Json, write_bytes
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.stages.file_names import DATA_CARD, NOTICED

Counts = dict[str, int]
# The number of rows that are kept, by split and class.
Kept = dict[str, Counts]

_MEANINGS = {
    "read": "Rows of data in the raw files",
    "split": "Rows in the splits",
    "negated": "Added: the negated form of a training text",
    "empty": "Dropped: no text, or no label",
    "left_out": "Dropped: data.labels leaves the label out",
    "equal_to_held_out": "Dropped: a training text that is also a validation or test text",
    "duplicate": "Dropped: repeats an earlier text",
    "conflicting": "Dropped: the same text has another label elsewhere",
    "kept": "Kept",
}
# These counts overlap with the outcomes above, so they have a table of their own.
_NOTICED = {
    "test_equal_to_validation": "Test texts that are also validation texts",
    "test_like_training": "Test texts that equal a training text apart from punctuation",
    "second_text": "Rows of a file whose second column of text is not read",
    "spilled": "Rows with text in unnamed columns, which is not read",
}


def splits_card(splits: Json) -> tuple[Counts, Kept]:
    return splits["counts"] | splits.get("noticed", {}), splits["rows"]


def cleaned_card(splits: Json, cleaned: Json) -> tuple[Counts, Kept]:
    before, dropped = splits["counts"]["kept"], cleaned["training_rows_dropped"]
    kept = sum(sum(classes.values()) for classes in cleaned["rows"].values())
    added = {"negated": cleaned["negated_rows"]} if "negated_rows" in cleaned else {}
    noticed = {"test_equal_to_validation": cleaned["test_rows_equal_to_validation"]}
    return {"split": before, **added, **dropped, "kept": kept, **noticed}, cleaned["rows"]


def write_data_card(folder: Path, counts: Counts, kept: Kept) -> None:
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
    parts = ["# Data card\n", *(table.markdown() for table in printed_card(counts, kept))]
    write_bytes(folder / f"{DATA_CARD}.md", "\n".join(parts).encode())


def printed_card(counts: Counts, kept: Kept) -> list[PrintedTable]:
    classes = pd.DataFrame(kept).fillna(0).astype(int)
    outcomes, noticed = (
        _columns("Outcome", counts, _MEANINGS),
        _columns("Noticed", counts, _NOTICED),
    )
    splits = {split.capitalize(): numbers(classes[split], ",") for split in kept}
    tables = [
        PrintedTable.of(outcomes, "What became of every row."),
        PrintedTable.of({"Class": classes.index, **splits}, "The rows that are kept."),
    ]
    if noticed["Rows"]:
        tables.append(PrintedTable.of(noticed, "What may make scores misleading."))
    return tables


def _columns(title: str, counts: Counts, meanings: dict[str, str]) -> dict[str, list[str]]:
    listed = _only(counts, meanings)
    return {title: [meanings[name] for name in listed], "Rows": numbers(listed.values(), ",")}


def _only(counts: Counts, names: dict[str, str]) -> Counts:
    return {name: rows for name, rows in counts.items() if name in names}
