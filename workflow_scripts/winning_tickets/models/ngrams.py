"""Texts as TF-IDF vectors of their word and character n-grams, for the bag of words."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from winning_tickets.files import Json

# A text alone, or the two texts of a pair.
Row = Sequence[str]
# Signs and emoji count as words.
_WORD = r"\w+|[^\w\s]"


class Ngrams:
    """N-grams are hashed into `buckets`, so that memory does not grow with the vocabulary."""

    def __init__(self, buckets: int, sample: Iterable[Sequence[Row]]) -> None:
        """The inverse document frequencies are those of the sample, which comes in chunks."""
        counting: Json = {"n_features": buckets, "alternate_sign": False, "norm": None}
        counting["dtype"] = np.float32
        self._words = HashingVectorizer(token_pattern=_WORD, ngram_range=(1, 2), **counting)
        self._characters = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **counting)
        total, having = 0, np.zeros((2, buckets))
        for rows in sample:
            total += len(texts := list(chain.from_iterable(rows)))
            having += [np.bincount(own.indices, minlength=buckets) for own in self._counts(texts)]
        self.idf = (1 + np.log((1 + total) / (1 + having))).astype(np.float32)

    def vectors(self, rows: Sequence[Row]) -> sparse.csr_matrix:
        first, *second = map(self._tf_idf, zip(*rows, strict=True))
        return sparse.hstack(_of_a_pair(first, *second) if second else first, "csr", np.float32)

    def _tf_idf(self, texts: Sequence[str]) -> list[sparse.csr_matrix]:
        """Of the words and of the characters, each with a length of 1."""
        parts = self._counts(texts)
        for counts, idf in zip(parts, self.idf, strict=True):
            counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
        return [normalize(part, copy=False) for part in parts]

    def _counts(self, texts: Sequence[str]) -> list[sparse.csr_matrix]:
        # Characters are counted within words, so each distinct word need be taken apart only once.
        # The empty word keeps the list from being empty, which scikit-learn refuses.
        numbers, words = {"": 0}, [text.split() for text in texts]
        columns = [numbers.setdefault(word, len(numbers)) for own in words for word in own]
        ends = np.cumsum([0, *map(len, words)])
        by_word = sparse.csr_matrix(
            (np.ones(len(columns), np.float32), columns, ends), (len(texts), len(numbers))
        )
        return [self._words.transform(texts), by_word @ self._characters.transform(numbers)]


def _of_a_pair(
    first: list[sparse.csr_matrix], second: list[sparse.csr_matrix]
) -> list[sparse.csr_matrix]:
    """The cosine, the difference and the second text. A linear model could not relate the two."""
    parts = []
    for one, other in zip(first, second, strict=True):
        cosine = sparse.csr_matrix(one.multiply(other).sum(axis=1))
        # The many rare features are scaled down, so that the cosine is learnt first.
        parts += [cosine, abs(one - other) / 3, other / 3]
    return parts
