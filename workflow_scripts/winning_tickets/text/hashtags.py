"""Hashtags as the words that they are made of."""

import re
from functools import cache
from itertools import accumulate, pairwise

from ekphrasis.classes.segmenter import Pdist, Segmenter

from winning_tickets.text.english import english_words, pair_counts, word_counts
from winning_tickets.text.words import ChunkStep

# Not in `C#` or `#1`. The segmenter recurses at each letter, hence the longest.
_HASHTAG = re.compile(r"#(?<![\w&]#)(?=\d*[^\W\d_])(\w{1,140}(?:#\w{1,140})*)(?!\w)")
# ekphrasis would also cut before the last of several capitals: `NO Tgood`.
_CLEAR_CUT = re.compile(r"[_#]|(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)")


class OfflineSegmenter(Segmenter):  # type: ignore[misc]
    """With our word counts. Its own `__init__` downloads some, into the home folder."""

    def __init__(self) -> None:
        total = sum(word_counts().values())
        self.L = 20
        self.Pw = Pdist(word_counts(), total, self.unk_probability)
        self.P2w = pair_counts()

    def splits(self, text: str) -> list[tuple[str, str]]:
        """Only after a counted word, as every letter is. Other cuts take most of the time."""
        ends = range(1, min(len(text), self.L) + 1)
        return [(text[:end], text[end:]) for end in ends if text[:end] in self.Pw]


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
def _segmenter() -> OfflineSegmenter:
    return OfflineSegmenter()
