"""Whether the words that an explainer ranks first are those that the model needs."""

import numpy as np
from scipy.special import expit

from winning_tickets.explain.word_game import Floats, WordGame

# The fractions of a text's words that count as its top words, as in ERASER (DeYoung et al. 2020).
_TOP_FRACTIONS = np.array([0.01, 0.05, 0.1, 0.2, 0.5])
_RANDOM_RANKINGS = 20


def faithfulness(game: WordGame, weights: Floats) -> dict[str, float]:
    """The probability that is lost without the top words, and with only them.

    `weights` has a row for each ranking. The scores are means over rankings and top fractions.
    """
    ranks = np.argsort(-weights, kind="stable").argsort()
    counts = np.maximum(1, np.round(_TOP_FRACTIONS * len(game.words)))
    top = (ranks[:, None] < counts[:, None]).reshape(-1, len(game.words))
    return {
        name: float(expit(game.payoff) - expit(game.payoffs(kept)).mean())
        for name, kept in (("comprehensiveness", ~top), ("sufficiency", top))
    }


def random_weights(words: int, seed: int) -> Floats:
    return np.random.RandomState(seed).rand(_RANDOM_RANKINGS, words)
