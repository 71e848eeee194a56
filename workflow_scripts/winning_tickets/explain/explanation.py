"""Explaining one prediction with LIME and with Shapley values."""

from collections.abc import Callable

import numpy as np
from lime.lime_text import LimeTextExplainer
from scipy.special import expit

from winning_tickets.explain.shapley import shapley
from winning_tickets.explain.word_game import Floats, WordGame
from winning_tickets.files import Json

_STRONGEST_PAIRS = 6


def explain(game: WordGame, perturbations: int, seed: int) -> Json:
    """Each explainer gives one weight for each word. A positive weight favours `game.label`."""
    attribution = shapley(game.log_odds, len(game.words), perturbations, seed)
    pairs = sorted(attribution.pairs.items(), key=lambda pair: -abs(pair[1]))
    return {
        "words": game.words,
        "probability": game.probability,
        # Stored results have the log-odds under this key, and LIME's fit to them as `lime_margin`.
        "margin": game.text_log_odds,
        "explainers": {
            "lime_probability": _lime(game, expit, perturbations, seed),
            "lime_margin": _lime(game, np.asarray, perturbations, seed),
            "shapley": {"weights": attribution.values.tolist(), "fit": attribution.fit},
        },
        "pairs": [[*places, weight] for places, weight in pairs[:_STRONGEST_PAIRS]],
        "exact": attribution.exact,
    }


def _lime(game: WordGame, transform: Callable[[Floats], Floats], samples: int, seed: int) -> Json:
    """`transform` maps the log-odds to the target that LIME fits."""
    explainer = LimeTextExplainer(
        # Splitting only at white space keeps emoticons and words with punctuation whole.
        split_expression=r"\s+",
        # Each occurrence of a word is a feature of its own, as it is for Shapley values.
        bow=False,
        mask_string="",
        feature_selection="none",
        random_state=seed,
    )
    explanation = explainer.explain_instance(
        game.text,
        lambda texts: transform(game.log_odds_of(texts))[:, None],
        labels=(0,),
        num_samples=samples,
    )
    weights = [float(weight) for _, weight in sorted(explanation.local_exp[0])]
    return {"weights": weights, "fit": float(explanation.score)}
