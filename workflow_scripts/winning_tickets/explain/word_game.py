"""A prediction as a cooperative game, whose players are the words.

The payoff is the log-odds of a class or, in regression, the predicted score.
"""

from collections.abc import Callable, Sequence
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from winning_tickets.data.texts import Text, from_parts
from winning_tickets.tasks import SINGLE_LABEL, Task

Floats = NDArray[np.float64]
# A row for each subset of the words, True where a word stays.
Subsets = NDArray[np.bool]
Logits = Callable[[Sequence[Text]], Floats]


class WordGame:
    """The payoff of any subset of the words, cached for all explainers to share."""

    def __init__(
        self,
        parts: list[list[str]],
        logits: Logits,
        label: int | None = None,
        task: Task = SINGLE_LABEL,
    ) -> None:
        """`parts` has the words of a text, or of each of a pair.

        `label` defaults to the likeliest class.
        """
        self.parts, self.task, self._logits = parts, task, logits
        self.words = list(chain.from_iterable(parts))
        self.text = self._text_of([True] * len(self.words))
        whole = logits([self.text])
        self.label = int(whole.argmax()) if label is None else label
        self.payoff = float(task.explained_value(whole, self.label)[0])
        self._cache = {self.text: self.payoff}

    @property
    def probability(self) -> float | None:
        return float(expit(self.payoff)) if self.task.has_classes else None

    def payoffs(self, subsets: Subsets) -> Floats:
        texts = list(map(self._text_of, subsets.tolist()))
        if new := [text for text in dict.fromkeys(texts) if text not in self._cache]:
            values = self.task.explained_value(self._logits(new), self.label)
            self._cache.update(zip(new, values, strict=True))
        return np.array([self._cache[text] for text in texts])

    def _text_of(self, kept: list[bool]) -> Text:
        # The second text of a pair takes up the marks where the first has left them.
        marks = iter(kept)
        return from_parts(*(" ".join(compress(words, marks)) for words in self.parts))
