"""Telling a typo from a name, an exclamation or a new word."""

import re

from winning_tickets.cleaning.english import is_english, word_counts

_LETTERS = re.compile("[a-z]{3,}")
_LAUGH_OR_SIGH = re.compile("(?:[bm][uw]?)?(?:[ahw]+|[eh]+|[ohw]+|[hmu]+|[aeu]+r*g+h+)")
# A correction must be this many times as frequent as the typo. For `definately`, the ratio is 9.
_MIN_FREQUENCY_RATIO = 8


def may_be_misspelt(word: str) -> bool:
    return (
        _LETTERS.fullmatch(word) is not None
        and not _LAUGH_OR_SIGH.fullmatch(word)
        and not is_english(word)
        # The dictionary lacks some regular plurals, such as `internets`.
        and not (re.search("[^sy]s$", word) and len(word) > 4 and is_english(word[:-1]))
    )


def is_typo(word: str, correction: str, edits: int) -> bool:
    """Whether `word` is within `edits` of `correction`, starts like it, and is much rarer."""
    from nltk import edit_distance

    counts = word_counts()
    parts = correction.split()
    return (
        word[0] == correction[0]
        # An extra last letter is a typo only if it is doubled: `pleasee`, but not `miley`.
        and (word[:-1] != correction or word[-1] == correction[-1])
        and all(map(is_english, parts))
        and counts.get(word, 0) * _MIN_FREQUENCY_RATIO <= min(counts.get(part, 0) for part in parts)
        and edit_distance(word, correction.replace(" ", ""), transpositions=True) <= edits
    )
