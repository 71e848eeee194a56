"""Hashtags as the words that they are made of."""

import re
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from winning_tickets.cleaning.english import english_words, pair_counts, word_counts
from winning_tickets.cleaning.words import ChunkStep
from winning_tickets.internals.text_apis import offline_segmenter

# `C#` and `#1` are not hashtags. The length is capped because the segmenter recurses per letter.
_HASHTAG = re.compile(r"#(?<![\w&]#)(?=\d*[^\W\d_])(\w{1,140}(?:#\w{1,140})*)(?!\w)")
# This replaces ekphrasis' camel-case rule, which would split `NOTgood` into `NO Tgood`.
_WORD_BOUNDARY = re.compile(r"[_#]|(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)")


@ChunkStep
def hashtags(chunk: str) -> str:
    """`#bestdayever` to `best day ever`."""
    return _HASHTAG.sub(_split_hashtag, chunk)


def _split_hashtag(hashtag: re.Match[str]) -> str:
    return " ".join(map(_segment, filter(None, _WORD_BOUNDARY.split(hashtag[1]))))


def _segment(part: str) -> str:
    if not (part.isascii() and part.isalpha()) or part.lower() in english_words():
        return part
    _, words = _segmenter().find_segment(part.lower())
    if any(len(word) == 1 and word not in "aiu" for word in words):
        # A stray letter suggests an unknown name, as when `spotify` becomes `spot if y`.
        return part
    # Slice the original hashtag, to keep its capitals.
    cuts = accumulate(map(len, words), initial=0)
    return " ".join(part[start:end] for start, end in pairwise(cuts))


@cache
def _segmenter() -> Any:
    return offline_segmenter(word_counts(), pair_counts())
