"""The texts on which a student imitates its teacher: real ones, and others made up of them.

A teacher can be asked about any text, so a made-up one need not make sense or keep its label.
Random words show the student how its teacher reads those that the real texts lack.
"""

import re
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from winning_tickets.data.texts import Text, from_parts, parts_of
from winning_tickets.models.examples import Examples, Rows

_SHARE_OF_RANDOM_WORDS = 0.1
# With the space after it. In Chinese and Japanese, which have none, each character is a word.
_WORD = re.compile(r"[\u3040-\u9fff]\s*|[^\s\u3040-\u9fff]+\s*")
_Words = TypeVar("_Words", Rows, list[str])


def filled_up(real: Examples, tokens: int, vocabulary: int, seed: int) -> Examples:
    """Adds texts until there are so many tokens. `vocabulary` is the number of the model's ids.

    Each is a span of one real text or of two, in which some words are replaced at random.
    """
    missing = tokens - int(real.lengths.sum())
    if missing <= 0:
        return real
    random, markers, longest = np.random.RandomState(seed), _markers(real), real.lengths.max()
    texts = []
    while missing > 0:
        one, other = (_parts(real, row, markers) for row in random.randint(len(real), size=2))
        spans = [_spans(parts, random) for parts in (one, other)]
        fits = len(one) == len(other) and sum(map(len, [*spans[0], *spans[1][1::2]])) <= longest
        if fits and random.rand() < 0.5:
            spans[0][1::2] = map(np.concatenate, zip(spans[0][1::2], spans[1][1::2], strict=True))
        texts.append(np.concatenate(spans[0]))
        missing -= len(texts[-1])

    made_up = real.of_places(texts)
    is_replaced = random.rand(len(made_up.tokens)) < _SHARE_OF_RANDOM_WORDS
    is_replaced &= ~np.isin(made_up.tokens, markers)
    words = np.setdiff1d(np.arange(vocabulary), [*markers, real.vocabulary.pad_id])
    made_up.tokens[is_replaced] = random.choice(words, is_replaced.sum())
    return real.followed_by(made_up)


def made_up_of_words(real: list[Text], count: int, seed: int) -> list[Text]:
    """The same for two models that share no tokens. The random words are those of other texts."""
    random = np.random.RandomState(seed)

    def drawn() -> list[list[str]]:
        return [_WORD.findall(f"{part} ") for part in parts_of(real[random.randint(len(real))])]

    def spans() -> list[list[str]]:
        share, offset = _share_and_offset(random)
        return [_span(words, share, offset) for words in drawn()]

    def text() -> Text:
        parts = []
        for first, second, others in zip(spans(), spans(), drawn(), strict=True):
            words = [*first, *second]
            for place in np.flatnonzero(random.rand(len(words)) < _SHARE_OF_RANDOM_WORDS):
                words[place] = others[random.randint(len(others))] if others else ""
            parts.append("".join(words).strip())
        return from_parts(*parts)

    return [text() for _ in range(count)]


def _markers(examples: Examples) -> NDArray[np.int32]:
    """The ids that every text starts or ends with, such as [CLS] and [SEP]."""
    ends = examples.tokens[examples.starts], examples.tokens[examples.starts + examples.lengths - 1]
    return np.array([ids[0] for ids in ends if (ids == ids[0]).all()], np.int32)


def _parts(examples: Examples, row: int, markers: NDArray[np.int32]) -> list[Rows]:
    """The places of a row's tokens, as runs of markers and of words in turn. A pair has five."""
    places = examples.starts[row] + np.arange(examples.lengths[row])
    is_marker = (examples.tokens[places, None] == markers).any(axis=1)
    changes = np.flatnonzero(np.diff(is_marker, prepend=True))
    return [places[start:end] for start, end in pairwise([0, *changes, len(places)])]


def _spans(parts: list[Rows], random: np.random.RandomState) -> list[Rows]:
    """Both texts of a pair keep the same share of their words, so that they still match as much."""
    spans, (share, offset) = list(parts), _share_and_offset(random)
    spans[1::2] = [_span(words, share, offset) for words in parts[1::2]]
    return spans


def _share_and_offset(random: np.random.RandomState) -> tuple[float, float]:
    share = 1 - random.rand()
    return share, random.rand() * (1 - share)


def _span(words: _Words, share: float, offset: float) -> _Words:
    start = int(offset * len(words))
    return words[start : start + 1 + int(share * len(words))]
