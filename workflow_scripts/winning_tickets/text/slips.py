"""Telling a slip of the finger from a name, an exclamation or a new word."""

import re

from winning_tickets.text.english import is_english, word_counts

_LETTERS = re.compile("[a-z]{3,}")
_LAUGH_OR_SIGH = re.compile("(?:[bm][uw]?)?(?:[ahw]+|[eh]+|[ohw]+|[hmu]+|[aeu]+r*g+h+)")
# `definately` is a tenth as frequent as `definitely`.
_TIMES_RARER = 8


def may_be_misspelt(word: str) -> bool:
    """The list lacks some plurals, as of `internet`."""
    return (
        _LETTERS.fullmatch(word) is not None
        and not _LAUGH_OR_SIGH.fullmatch(word)
        and not is_english(word)
        and not (re.search("[^sy]s$", word) and len(word) > 4 and is_english(word[:-1]))
    )


def is_slip(word: str, right: str, edits: int) -> bool:
    """Whether `word` is at most so many edits from `right`, begins like it, and is much rarer."""
    from nltk import edit_distance

    counts = word_counts()
    return (
        word[0] == right[0]
        # `miley` is no `mile`, but `pleasee` is `please`.
        and (word[:-1] != right or word[-1] == right[-1])
        and all(map(is_english, right.split()))
        and counts.get(word, 0) * _TIMES_RARER <= min(counts.get(w, 0) for w in right.split())
        and edit_distance(word, right.replace(" ", ""), transpositions=True) <= edits
    )
