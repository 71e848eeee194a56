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
    attribution = shapley(game.payoffs, len(game.words), perturbations, seed)
    pairs = sorted(attribution.pairs.items(), key=lambda pair: -abs(pair[1]))
    targets: dict[str, Callable[[Floats], Floats]] = {"lime_margin": np.asarray}
    if game.task.has_classes:
        targets = {"lime_probability": expit, **targets}
    return {
        "words": game.words,
        **({"words_of_first": len(game.parts[0])} if len(game.parts) > 1 else {}),
        "probability": game.probability,
        # Stored results have the payoff under this key, and LIME's fit to it as `lime_margin`.
        "margin": game.payoff,
        "explainers": {
            **{name: _lime(game, target, perturbations, seed) for name, target in targets.items()},
            "shapley": {"weights": attribution.values.tolist(), "fit": attribution.fit},
        },
        "pairs": [[*places, weight] for places, weight in pairs[:_STRONGEST_PAIRS]],
        "exact": attribution.exact,
    }


def _lime(game: WordGame, transform: Callable[[Floats], Floats], samples: int, seed: int) -> Json:
    """`transform` maps the payoff to the target that LIME fits."""

    def targets(texts: list[str]) -> Floats:
        subsets = np.zeros((len(texts), len(game.words)), bool)
        for subset, text in zip(subsets, texts, strict=True):
            subset[list(map(int, text.split()))] = True
        return transform(game.payoffs(subsets))[:, None]

    explainer = LimeTextExplainer(
        split_expression=r"\s+",
        # Each occurrence of a word is a feature of its own, as it is for Shapley values.
        bow=False,
        mask_string="",
        feature_selection="none",
        random_state=seed,
    )
    # LIME gets the words' positions as its text, so that a pair's words stay in their own texts.
    positions = " ".join(map(str, range(len(game.words))))
    explanation = explainer.explain_instance(positions, targets, labels=(0,), num_samples=samples)
    weights = [float(weight) for _, weight in sorted(explanation.local_exp[0])]
    return {"weights": weights, "fit": float(explanation.score)}
