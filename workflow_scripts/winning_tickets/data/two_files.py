"""Reading texts and labels from two files whose lines belong together."""

from collections.abc import Iterator

from winning_tickets.data.headers import USUAL_HEADERS
from winning_tickets.data.rows import Row
from winning_tickets.errors import UserError


def joined_rows(texts: Iterator[Row], labels: Iterator[Row], labels_path: str) -> Iterator[Row]:
    """Both come as the format `lines` reads them, with a made-up header."""
    sides = [[row.text(0) for row in rows][1:] for rows in (texts, labels)]
    # Blank lines count, since a text may be empty. Only those beyond the other file's end do not.
    shortest = min(map(len, sides))
    if any(line.strip() for lines in sides for line in lines[shortest:]):
        raise UserError(
            f"It has {len(sides[0]):,} lines, but {labels_path} has {len(sides[1]):,}, so texts "
            "would get the wrong labels. Look for a header, or a text with a line break in it."
        )
    yield Row(0, ["text", "label"])
    for number, cells in enumerate(zip(*sides, strict=False), start=1):
        text, label = (cell.strip().casefold().removesuffix("s") for cell in cells)
        if not (number == 1 and text in USUAL_HEADERS["text"] and label in ("label", "score")):
            yield Row(number, cells)
