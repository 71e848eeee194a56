"""The data card: what became of every row."""

from pathlib import Path

import pandas as pd

from winning_tickets.files import Json, write_bytes
from winning_tickets.report.escaping import as_markdown_text, as_spreadsheet_text
from winning_tickets.study.stages import DATA_CARD

Counts = dict[str, int]
Kept = dict[str, Counts]

_MEANINGS = {
    "read": "Rows of data in the raw files",
    "split": "Rows in the splits",
    "negated": "Added: the negated form of a training text",
    "empty": "Dropped: no text, or no label",
    "left_out": "Dropped: `data.labels` leaves the label out",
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
    write_bytes(folder / f"{DATA_CARD}.md", _markdown(counts, kept).encode())


def _markdown(counts: Counts, kept: Kept) -> str:
    classes = pd.DataFrame(kept).fillna(0).astype(int)
    lines = [
        "# Data card\n",
        "| | Rows |\n|---|--:|",
        *(f"| {_MEANINGS[outcome]} | {rows:,} |" for outcome, rows in counts.items()),
        f"\n| Kept of class | {' | '.join(kept)} |\n|---|{'--:|' * len(kept)}",
        *(
            f"| {as_markdown_text(str(label))} | {' | '.join(map('{:,}'.format, rows))} |"
            for label, rows in classes.iterrows()
        ),
    ]
    return "\n".join(lines) + "\n"
