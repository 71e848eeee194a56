"""Hashtags as the words that they are made of."""

import re
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from winning_tickets.internals.text_apis import offline_segmenter
from winning_tickets.text.english import english_words, pair_counts, word_counts
from winning_tickets.text.words import ChunkStep

# Not in `C#` or `#1`. The segmenter recurses at each letter, hence the longest.
_HASHTAG = re.compile(r"#(?<![\w&]#)(?=\d*[^\W\d_])(\w{1,140}(?:#\w{1,140})*)(?!\w)")
# ekphrasis would also cut before the last of several capitals: `NO Tgood`.
_CLEAR_CUT = re.compile(r"[_#]|(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)")


@ChunkStep
def hashtags(chunk: str) -> str:
    """`#bestdayever` to `best day ever`."""
    return _HASHTAG.sub(_unfold, chunk)


def _unfold(hashtag: re.Match[str]) -> str:
    return " ".join(map(_segment, filter(None, _CLEAR_CUT.split(hashtag[1]))))


def _segment(part: str) -> str:
    if not (part.isascii() and part.isalpha()) or part.lower() in english_words():
        return part
    _, words = _segmenter().find_segment(part.lower())
    if any(len(word) == 1 and word not in "aiu" for word in words):
        # A name that the counts lack: `spot if y`.
        return part
    # Cut from the hashtag itself, which keeps its capitals.
    cuts = accumulate(map(len, words), initial=0)
    return " ".join(part[start:end] for start, end in pairwise(cuts))


@cache
def _segmenter() -> Any:
    return offline_segmenter(word_counts(), pair_counts())
