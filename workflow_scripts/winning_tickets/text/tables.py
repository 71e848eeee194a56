"""The steps that look each word up: misspellings, stop words and lemmas."""

from collections.abc import Callable
from pathlib import Path

from winning_tickets.files import read_json
from winning_tickets.text.words import Step, each_word, plain, replaced

_LONGEST_NAME = 6
_LONGEST_ACRONYM = 4


def misspellings(path: Path) -> Step:
    """With a capital, `Definately` is still a slip, but `Manny` is a name."""
    return _look_up(path, spare=lambda word: not word.islower() and len(word) <= _LONGEST_NAME)


def stop_words(path: Path) -> Step:
    words = read_json(path)
    return each_word(lambda word: "" if plain(word) in words else word)


def lemmas(path: Path) -> Step:
    return _look_up(path, spare=lambda word: word.isupper() and len(word) <= _LONGEST_ACRONYM)


def _look_up(path: Path, spare: Callable[[str], bool]) -> Step:
    table = read_json(path)
    return each_word(lambda word: word if spare(word) else replaced(word, table.get(plain(word))))
