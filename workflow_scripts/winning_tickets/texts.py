"""What a model reads: one text, or a pair. In a table, a pair's second text is `text_pair`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

Text = str | tuple[str, ...]
TEXT_COLUMNS = ("text", "text_pair")


def parts_of(text: Text) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else text


def from_parts(*parts: str) -> Text:
    return parts[0] if len(parts) == 1 else parts


def text_columns(table: "DataFrame") -> list[str]:
    return [column for column in TEXT_COLUMNS if column in table]


def texts_of(table: "DataFrame") -> list[Text]:
    return list(map(from_parts, *(table[column].tolist() for column in text_columns(table))))
