"""English word lists and frequencies, as shipped with wordsegment and pyspellchecker."""

from functools import cache
from pathlib import Path

import wordsegment
from spellchecker import SpellChecker


@cache
def common_words() -> frozenset[str]:
    """English words, excluding proper names."""
    return frozenset(Path(wordsegment.Segmenter.WORDS_FILENAME).read_text("utf-8").split())


@cache
def english_words() -> frozenset[str]:
    """English words, including proper names and both British and American spellings."""
    return common_words() | frozenset(_dictionary())


def one_edit_away(word: str) -> set[str]:
    return _dictionary().edit_distance_1(word) & english_words()


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker(language="en")


def is_english(word: str) -> bool:
    """`word` must be in lower case. `dog's` and `well-made` are checked part by part."""
    parts = word.removesuffix("'s").split("-")
    return all(part in english_words() for part in parts)


@cache
def word_counts() -> dict[str, float]:
    """Unigram counts from web text, which includes names, slang and frequent misspellings."""
    counts: dict[str, float] = wordsegment.Segmenter.parse(wordsegment.Segmenter.UNIGRAMS_FILENAME)
    return counts


def pair_counts() -> dict[str, float]:
    """Bigram counts, keyed as `first_second`, which is the form that ekphrasis expects."""
    counts = wordsegment.Segmenter.parse(wordsegment.Segmenter.BIGRAMS_FILENAME)
    return {pair.replace(" ", "_"): count for pair, count in counts.items()}
