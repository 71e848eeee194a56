"""A prediction as a cooperative game: words are the players, and the log-odds are the payoff."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logsumexp

Floats = NDArray[np.float64]
# A row for each subset of the words, True where a word stays.
Subsets = NDArray[np.bool]
Logits = Callable[[Sequence[str]], Floats]


def log_odds(logits: Floats, label: int) -> Floats:
    """The log-odds of a class. With two classes, they are its logit minus the other logit."""
    others: Floats = logsumexp(np.delete(logits, label, axis=1), axis=1)
    return logits[:, label] - others


class WordGame:
    """The log-odds of a class for any subset of the words, cached for all explainers to share."""

    def __init__(self, words: list[str], logits: Logits, label: int | None = None) -> None:
        """`label` defaults to the predicted class."""
        self.words, self._logits = words, logits
        whole = logits([self.text])
        self.label = int(whole.argmax()) if label is None else label
        self.text_log_odds = float(log_odds(whole, self.label)[0])
        self._cache = {self.text: self.text_log_odds}

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def probability(self) -> float:
        return float(expit(self.text_log_odds))

    def log_odds(self, subsets: Subsets) -> Floats:
        return self.log_odds_of(" ".join(compress(self.words, kept)) for kept in subsets.tolist())

    def log_odds_of(self, texts: Iterable[str]) -> Floats:
        texts = [" ".join(text.split()) for text in texts]
        if new := [text for text in dict.fromkeys(texts) if text not in self._cache]:
            self._cache.update(zip(new, log_odds(self._logits(new), self.label), strict=True))
        return np.array([self._cache[text] for text in texts])
