"""Reading texts and labels from two files whose lines belong together."""

from collections.abc import Iterator

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.data.headers import USUAL_HEADERS
from winning_tickets.data.rows import Row
from winning_tickets.data.warnings import warn_of_data
from winning_tickets.errors import UserError


def joined_rows(texts: Iterator[Row], labels: Iterator[Row], raw: RawFile) -> Iterator[Row]:
    """Both come as the format `lines` reads them, with a made-up header."""
    sides = [[row.text(0) for row in rows][1:] for rows in (texts, labels)]
    # Blank lines at the end do not count, or one could make up for a line too many above it.
    text_lines, label_lines = (
        max((number for number, line in enumerate(lines, start=1) if line.strip()), default=0)
        for lines in sides
    )
    if text_lines != label_lines:
        finding = f"It has {text_lines:,} lines, but {raw.labels_path} has {label_lines:,}"
        advice = "Look for a header, or a text with a line break in it."
        if not (raw.task == "multi_label" and label_lines < text_lines <= len(sides[1])):
            raise UserError(f"{finding}, so texts would get the wrong labels. {advice}")
        warn_of_data(f"{finding} and then blank ones, so the last texts get no label. {advice}")
    yield Row(0, ["text", "label"])
    for number, cells in enumerate(zip(*sides, strict=False), start=1):
        text, label = (cell.strip().casefold().removesuffix("s") for cell in cells)
        if not (number == 1 and text in USUAL_HEADERS["text"] and label in ("label", "score")):
            yield Row(number, cells)
