"""The steps that look each word up: misspellings, stop words and lemmas."""

from pathlib import Path

from winning_tickets.files import read_json
from winning_tickets.text.words import Step, each_word, plain, replaced

_LONGEST_ACRONYM = 4


def look_up(path: Path) -> Step:
    """`path` maps words to what takes their place, which may be nothing."""
    table = read_json(path)

    def change(word: str) -> str:
        new = table.get(plain(word))
        if new == "":
            return ""
        is_acronym = word.isupper() and len(word) <= _LONGEST_ACRONYM
        return word if is_acronym else replaced(word, new)

    return each_word(change)
