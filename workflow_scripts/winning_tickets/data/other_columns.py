"""Warning about text in the columns of a table that are not read."""

from collections.abc import Collection, Iterable, Iterator
from string import punctuation

from winning_tickets.data.rows import Row
from winning_tickets.data.warnings import warn_of_data

_MIN_TEXT_WORDS = 3


def check_spilled_cells(
    rows: Iterable[Row], first: Row, text_column: int, used: Collection[int]
) -> Iterator[Row]:
    """Yield the rows unchanged, and warn at the end. `first` is the header, if there is one."""
    after_text = text_column + 1
    unnamed = after_text < len(first.cells) and not first.text(after_text, strict=False).strip()
    # When a spreadsheet splits a text at its commas, the rest spills into unnamed columns. It
    # pads all other rows to match, so the row widths do not reveal the split.
    may_spill = unnamed and after_text not in used
    spilled: list[int] = []
    count = 0
    for row in rows:
        count += 1
        if may_spill and row.text(after_text, strict=False).strip():
            spilled.append(row.line)
        yield row

    if 0 < len(spilled) < (count - 1) / 2:
        warn_of_data(
            f"{len(spilled):,} row(s), the first on line {spilled[0]}, have text in unnamed "
            "columns after data.text_column, which is not read. If a separator has cut those "
            "texts, put quotes round them.",
            spilled=len(spilled),
        )


def check_second_text(top: list[Row], used: Collection[int], data_rows: int) -> None:
    """`top` has the table's first rows, starting with the header if there is one."""
    first, *sample = top
    for column in range(len(first.cells)):
        if column not in used and holds_text([row.cells[column] for row in sample]):
            warn_of_data(
                f"Column {column} ({first.text(column, strict=False)[:30]!r}) holds text too, "
                "which the model will not see. If the label depends on it, as for pairs of "
                "sentences, name both columns in data.text_column, as in [sentence1, sentence2].",
                second_text=data_rows,
            )
            break


def _is_text(cell: object) -> bool:
    """Whether it is free text, unlike names and dates, which are capitalised."""
    words = (word.strip(punctuation) for word in cell.split()) if isinstance(cell, str) else ()
    return sum(word.isalpha() and not word[0].isupper() for word in words) >= _MIN_TEXT_WORDS


def holds_text(cells: list[object]) -> bool:
    """Categories are few."""
    texts = list(filter(_is_text, cells))
    return len(texts) > len(cells) / 2 and len(set(texts)) > len(cells) / 10
