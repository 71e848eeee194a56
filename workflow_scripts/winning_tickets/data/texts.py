"""What a model reads: one text, or a pair. In a table, a pair's second text is `text_pair`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from pandas import DataFrame

Text = str | tuple[str, ...]
TEXT_COLUMNS = ("text", "text_pair")
# A tokenizer holds about forty bytes for each character, also of what it then cuts off.
_CHARACTERS_IN_A_CHUNK = 1_000_000
_Texts = TypeVar("_Texts", bound=Sequence[str])


def parts_of(text: Text) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else text


def from_parts(*parts: str) -> Text:
    return parts[0] if len(parts) == 1 else parts


def text_columns(table: "DataFrame") -> list[str]:
    return [column for column in TEXT_COLUMNS if column in table]


def texts_of(table: "DataFrame") -> list[Text]:
    return list(map(from_parts, *(table[column].tolist() for column in text_columns(table))))


def in_chunks(rows: Iterable[_Texts], most_rows: int) -> Iterator[list[_Texts]]:
    """Texts, pairs or rows of cells, in lists that stay small however long the texts are."""
    chunk, characters = [], 0
    for row in rows:
        chunk.append(row)
        characters += len(row) if isinstance(row, str) else sum(map(len, row))
        if len(chunk) == most_rows or characters >= _CHARACTERS_IN_A_CHUNK:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
