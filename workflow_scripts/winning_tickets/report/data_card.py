"""The data card: what became of every row."""

from pathlib import Path

import pandas as pd

from winning_tickets.escaping import as_spreadsheet_text
from winning_tickets.files import Json, write_bytes
from winning_tickets.report.printed import Printed, numbers
from winning_tickets.study.stages import DATA_CARD

Counts = dict[str, int]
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


def splits_card(splits: Json) -> tuple[Counts, Kept]:
    return splits["counts"], splits["rows"]


def cleaned_card(splits: Json, cleaned: Json) -> tuple[Counts, Kept]:
    before, dropped = splits["counts"]["kept"], cleaned["training_rows_dropped"]
    kept = sum(sum(classes.values()) for classes in cleaned["rows"].values())
    added = {"negated": cleaned["negated_rows"]} if "negated_rows" in cleaned else {}
    return {"split": before, **added, **dropped, "kept": kept}, cleaned["rows"]


def write_data_card(folder: Path, counts: Counts, kept: Kept) -> None:
    rows = [(outcome, "", "", rows) for outcome, rows in counts.items() if outcome != "kept"]
    rows += [
        ("kept", split, as_spreadsheet_text(label), rows)
        for split, classes in kept.items()
        for label, rows in classes.items()
    ]
    table = pd.DataFrame(rows, columns=["outcome", "split", "label", "rows"])
    write_bytes(folder / f"{DATA_CARD}.csv", table.to_csv(index=False).encode())
    parts = ["# Data card\n", *(table.markdown() for table in printed_card(counts, kept))]
    write_bytes(folder / f"{DATA_CARD}.md", "\n".join(parts).encode())


def printed_card(counts: Counts, kept: Kept) -> list[Printed]:
    classes = pd.DataFrame(kept).fillna(0).astype(int)
    outcomes = {
        "Outcome": map(_MEANINGS.__getitem__, counts),
        "Rows": numbers(counts.values(), ","),
    }
    splits = {split.capitalize(): numbers(classes[split], ",") for split in kept}
    return [
        Printed.of(outcomes, "What became of every row."),
        Printed.of({"Class": classes.index, **splits}, "The rows that are kept."),
    ]
