import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from winning_tickets.explain.explanation import explain
from winning_tickets.explain.faithfulness import faithfulness, random_weights
from winning_tickets.explain.rows import best_and_worst, sample
from winning_tickets.explain.word_game import WordGame
from winning_tickets.tasks import SINGLE_LABEL, task_named

WORTH = {"good": 3.0, ":-(": -1.0}


def game_of(text, bias=0.0, asked=None):
    def logits(texts):
        (asked if asked is not None else []).extend(texts)
        return np.array([[0, bias + sum(WORTH.get(w, 0) for w in t.split())] for t in texts])

    return WordGame([text.split()], logits)


def test_log_odds_are_the_logit_of_the_class_probability():
    logits = np.random.RandomState(0).normal(size=(5, 3))
    assert expit(SINGLE_LABEL.explained_value(logits, 1)) == pytest.approx(
        softmax(logits, axis=1)[:, 1]
    )


def test_a_saturated_probability_hides_what_the_log_odds_show():
    found = explain(game_of("so good :-( so good", bias=15), 5000, seed=0)["explainers"]
    assert found["lime_margin"]["weights"] == pytest.approx([0, 3, -1, 0, 3], abs=0.05)
    assert found["lime_margin"]["fit"] > 0.99
    assert max(map(abs, found["lime_probability"]["weights"])) < 1e-5


def test_an_explanation_is_seeded_and_asks_for_no_text_twice():
    asked, text = [], "a good b c d e f g h i :-( j"
    first = explain(game_of(text, asked=asked), 200, seed=1)
    assert first == explain(game_of(text), 200, seed=1) != explain(game_of(text), 200, seed=2)
    assert len(asked) == len(set(asked))


def test_the_right_ranking_is_more_faithful_than_a_random_one():
    game = game_of("a b good c d e f g h i")
    right = faithfulness(game, np.eye(10)[[2]])
    assert right == pytest.approx({"comprehensiveness": expit(3) - 0.5, "sufficiency": 0})
    random = faithfulness(game, random_weights(10, seed=0))
    assert random["comprehensiveness"] < right["comprehensiveness"] / 2 < random["sufficiency"]


def test_best_and_worst_go_by_the_true_class_even_where_probabilities_tie():
    log_odds_of_b = [50, 60, 1, -2, -9, 3]
    rows = pd.DataFrame({"label": list("bbbbba"), "logits": [[0, m] for m in log_odds_of_b]})
    chosen = best_and_worst(rows, SINGLE_LABEL.with_classes("ab"), count=2)
    assert list(zip(chosen.index, chosen["kind"], chosen["rank"], strict=True)) == [
        *[(5, "best", 1), (1, "best", 1), (0, "best", 2)],
        *[(4, "worst", 1), (3, "worst", 2)],
    ]


def test_a_pair_s_words_stay_in_their_own_texts_and_a_score_has_no_probability():
    def score(pairs):
        return np.array([[2.0 * ("good" in a) - 1.0 * ("good" in b)] for a, b in pairs])

    game = WordGame([["so", "good"], ["good", "day"]], score, task=task_named("regression"))
    found = explain(game, 1000, seed=0)
    assert (found["probability"], list(found["explainers"])) == (None, ["lime_margin", "shapley"])
    for explainer in found["explainers"].values():
        assert explainer["weights"] == pytest.approx([0, 2, -1, 0], abs=0.05)


def test_a_sample_has_no_empty_text_and_ignores_the_order_of_rows():
    test = pd.DataFrame({"id": range(30), "text": ["word", " ", ""] * 10})
    assert set(sample(test, 99)["text"]) == {"word"}
    assert sample(test, 4).equals(sample(test[::-1], 6).head(4))
