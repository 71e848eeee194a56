"""One text, by every explainer."""

from collections.abc import Callable

import numpy as np
from lime.lime_text import LimeTextExplainer
from scipy.special import expit

from winning_tickets.explain.shapley import shapley
from winning_tickets.explain.word_game import Floats, WordGame
from winning_tickets.files import Json

_STRONGEST_PAIRS = 6


def explain(game: WordGame, perturbations: int, seed: int) -> Json:
    """Each explainer's weights have the order of the words, and count towards the game's class."""
    found = shapley(game.log_odds, len(game.words), perturbations, seed)
    pairs = sorted(found.pairs.items(), key=lambda pair: -abs(pair[1]))
    return {
        "words": game.words,
        "probability": game.probability,
        # Stored results have the log-odds under this key, and LIME's fit to them as `lime_margin`.
        "margin": game.text_log_odds,
        "explainers": {
            "lime_probability": _lime(game, expit, perturbations, seed),
            "lime_margin": _lime(game, np.asarray, perturbations, seed),
            "shapley": {"weights": found.values.tolist(), "fit": found.fit},
        },
        "pairs": [[*places, weight] for places, weight in pairs[:_STRONGEST_PAIRS]],
        "exact": found.exact,
    }


def _lime(game: WordGame, of_log_odds: Callable[[Floats], Floats], samples: int, seed: int) -> Json:
    explainer = LimeTextExplainer(
        # Keeps emoticons and glued words whole.
        split_expression=r"\s+",
        # A word is left out at one place, as for the other explainers, and not wherever it stands.
        bow=False,
        mask_string="",
        feature_selection="none",
        random_state=seed,
    )
    found = explainer.explain_instance(
        game.text,
        lambda texts: of_log_odds(game.log_odds_of(texts))[:, None],
        labels=(0,),
        num_samples=samples,
    )
    weights = [float(weight) for _, weight in sorted(found.local_exp[0])]
    return {"weights": weights, "fit": float(found.score)}
