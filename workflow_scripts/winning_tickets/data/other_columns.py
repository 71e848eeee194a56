"""Noticing text in the columns of a table that are not read."""

from collections.abc import Collection, Iterable, Iterator
from string import punctuation

from winning_tickets.data.doubts import doubt
from winning_tickets.data.rows import Row

_SAMPLED_ROWS = 1000
_WORDS_OF_A_TEXT = 3


def watched(rows: Iterable[Row], first: Row, text: int, used: Collection[int]) -> Iterator[Row]:
    """Passes the rows on. `first` is the header, if the table has one."""
    unnamed = text + 1 < len(first.cells) and not first.text(text + 1, strict=False).strip()
    # A spreadsheet pads every row to the width of one whose text it has cut at its commas.
    may_spill = unnamed and text + 1 not in used
    sample: list[Row] = []
    spilled: list[int] = []
    count = 0
    for count, row in enumerate(rows):
        if count and count <= _SAMPLED_ROWS:
            sample.append(row)
        if may_spill and row.text(text + 1, strict=False).strip():
            spilled.append(row.line)
        yield row

    if 0 < len(spilled) < count / 2:
        doubt(
            f"{len(spilled):,} row(s), the first on line {spilled[0]}, have text in unnamed "
            "columns after data.text_column, which is not read. If a separator has cut those "
            "texts, put quotes round them.",
            spilled=len(spilled),
        )
    for column in range(len(first.cells)):
        if column not in used and _holds_text([row.cells[column] for row in sample]):
            doubt(
                f"Column {column} ({first.text(column, strict=False)[:30]!r}) holds text too, "
                "which the model will not see. If the label depends on it, as for pairs of "
                "sentences, join both in the column that data.text_column names.",
                second_text=count + 1,
            )
            break


def _holds_text(cells: list[object]) -> bool:
    """Names and dates have words too, but with capitals. A category has few distinct values."""

    def is_text(cell: object) -> bool:
        words = (word.strip(punctuation) for word in cell.split()) if isinstance(cell, str) else ()
        return sum(word.isalpha() and not word[0].isupper() for word in words) >= _WORDS_OF_A_TEXT

    texts = list(filter(is_text, cells))
    return len(texts) > len(cells) / 2 and len(set(texts)) > len(cells) / 10
