"""General English words and their counts. They come with two packages, so nothing is fetched."""

from functools import cache
from pathlib import Path

import wordsegment
from spellchecker import SpellChecker


@cache
def common_words() -> frozenset[str]:
    """Without names."""
    return frozenset(Path(wordsegment.Segmenter.WORDS_FILENAME).read_text("utf-8").split())


@cache
def english_words() -> frozenset[str]:
    """With names, and in British and American spelling."""
    return common_words() | frozenset(_dictionary())


def one_edit_away(word: str) -> set[str]:
    return _dictionary().edit_distance_1(word) & english_words()


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker(language="en")


def is_english(word: str) -> bool:
    """Of a word in lower case. `dog's` and `well-made` count by their parts."""
    parts = word.removesuffix("'s").split("-")
    return all(part in english_words() for part in parts)


@cache
def word_counts() -> dict[str, float]:
    """On the web, so with names, slang and frequent misspellings."""
    counts: dict[str, float] = wordsegment.Segmenter.parse(wordsegment.Segmenter.UNIGRAMS_FILENAME)
    return counts


def pair_counts() -> dict[str, float]:
    """Of two words in a row, joined by `_` as ekphrasis has them."""
    counts = wordsegment.Segmenter.parse(wordsegment.Segmenter.BIGRAMS_FILENAME)
    return {pair.replace(" ", "_"): count for pair, count in counts.items()}
