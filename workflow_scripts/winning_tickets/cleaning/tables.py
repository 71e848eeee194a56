"""The steps that look each word up: misspellings, stop words and lemmas."""

from collections.abc import Callable
from pathlib import Path

from winning_tickets.cleaning.words import Step, each_word, lookup_form, replace_word
from winning_tickets.files import read_json

_LONGEST_NAME = 6
_LONGEST_ACRONYM = 4


def misspellings(path: Path) -> Step:
    """Short capitalised words are skipped as names: `Manny` stays, `Definately` is corrected."""
    return _look_up(path, skip=lambda word: not word.islower() and len(word) <= _LONGEST_NAME)


def stop_words(path: Path) -> Step:
    words = read_json(path)
    return each_word(lambda word: "" if lookup_form(word) in words else word)


def lemmas(path: Path) -> Step:
    return _look_up(path, skip=lambda word: word.isupper() and len(word) <= _LONGEST_ACRONYM)


def _look_up(path: Path, skip: Callable[[str], bool]) -> Step:
    table = read_json(path)
    return each_word(
        lambda word: word if skip(word) else replace_word(word, table.get(lookup_form(word)))
    )
