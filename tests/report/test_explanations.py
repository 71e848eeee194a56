import numpy as np
import pandas as pd
import pytest

from tests.support.figures import plotted
from tests.support.studies import make, plan, publish_parts, run_of
from winning_tickets.analysis.word_scores import jaccard_distance, relative_entropy
from winning_tickets.config.sections import Figures
from winning_tickets.data.split_files import read_split
from winning_tickets.report.exhibits import agreement, explanations, stability, text_groups
from winning_tickets.report.style import figure_bytes, figure_style


def with_readings(settings, target):
    study = make(plan(settings))
    return make(study, *study.only_dataset.analyses.inferences(target))


def test_examples_are_the_extremes_of_the_test_rows_with_a_figure_each(finished_settings):
    study = with_readings(finished_settings, "explanations")
    publish_parts(study, "explanations")
    table = pd.read_csv(study.results / "tables/explanations.csv")
    shown = table.groupby(["label", "kind"]).first()
    rows = pd.read_parquet(study.folder(run_of(study, "baseline")) / "predictions.parquet")
    rows = rows.query("split == 'test' and label == 'positive'").set_index("id")
    log_odds = rows["logits"].map(lambda logits: logits[1] - logits[0])
    assert shown["id"]["positive"].tolist() == [log_odds.idxmax(), log_odds.idxmin()]
    assert shown["margin"]["positive", "best"] == pytest.approx(log_odds.max(), abs=0.1)
    figures = (study.results / "figures").glob("explanations/*.svg")
    assert {f"explanations/{path.stem}" for path in figures} == set(table["figure"])
    assert table["figure"].nunique() == 4

    tested = pd.read_csv(study.results / "tables/faithfulness.csv", index_col="explainer")
    assert tested["comprehensiveness"].idxmin() == tested["sufficiency"].idxmax() == "random"

    example = table[table["figure"] == table["figure"][0]]
    odd = ["$\\no_{$", "\N{PILE OF POO}", "<b>\x07", "x" * 300] * 20
    example = example.assign(word=odd[: len(example)], text=" ".join(odd), label=odd[0])
    with figure_style(Figures()):
        assert b"\x07" not in figure_bytes(plotted(explanations, example).figure, "svg")


def test_a_ticket_that_prunes_nothing_agrees_fully_and_another_seed_does_not(finished_settings):
    pruning = {"methods": ["one_shot"], "ratios": [1e-6, 0.8]}
    study = make(plan(finished_settings | {"seeds": [1, 2], "pruning": pruning}))
    make(study, *(scores for _, *both in study.only_dataset.analyses.agreements for scores in both))
    table = agreement.tabulate(study.only_dataset).set_index("target_sparsity")
    assert table.loc[1e-6, ["rank_correlation", "top_words_overlap"]].tolist() == pytest.approx(
        [1, 1]
    )
    assert (table.loc[[0, 0.8], "rank_correlation"] < 0.99).all()


def test_negations_and_contrasts_are_whole_words_of_the_raw_text():
    texts = ["NOT good", "is n't", "don\u2019t", "dont, but", "But so", "knot butter want", "nt"]
    groups = text_groups.text_groups(pd.DataFrame({"id": range(7), "text": texts, "label": "a"}))
    assert (list(groups["negation"]), list(groups["contrast"])) == ([0, 1, 2, 3], [3, 4])


def test_accuracy_by_class_is_the_run_s_true_rates(finished):
    table = text_groups.tabulate(finished.only_dataset)
    rows = table.query("method == 'iterative' and target_sparsity == 0.8").set_index("group")
    metrics = finished.summary(run_of(finished, "iterative", 0.8))
    expected = [metrics[name] for name in ("accuracy", "tnr", "tpr")]
    assert rows["accuracy"].tolist() == pytest.approx(expected)
    assert rows["rows"]["all"] == len(
        read_split(finished.folder(finished.only_dataset.splits), "test")
    )
    assert len(plotted(text_groups, table).figure.axes) == 3


def test_distances_between_word_scores():
    scores = np.arange(10.0)
    assert jaccard_distance(scores, -scores) == 0
    assert jaccard_distance(scores, scores[[9, *range(1, 9), 0]]) == pytest.approx(2 / 3)
    assert jaccard_distance(scores[:2], scores[1::-1]) == 1
    assert relative_entropy(np.array([0.8, 0.2]), np.array([0.2, 0.8])) == pytest.approx(
        0.6 * np.log(4)
    )


def test_stability_is_over_all_pairs_of_seeds_for_each_way_of_averaging(settings):
    asked = {"averaging": ["aswa", "naswa"], "rows": 3}
    edits = {"seeds": [1, 2, 3], "pruning": {"methods": []}, "stability": asked}
    training = settings["training"] | {"epochs": 2}
    study = with_readings(settings | edits | {"training": training}, "stability")
    table = stability.tabulate(study.only_dataset).set_index("averaging")
    assert (list(table.index), set(table["pairs"])) == (["plain", "aswa", "naswa"], {3})

    runs = [point.run for point in study.points if point.method.name == "aswa"]
    tables = (pd.read_parquet(study.folder(run) / "predictions.parquet") for run in runs)
    a, b, c = (rows.query("split == 'test'")["prediction"] for rows in tables)
    assert table["flips"]["aswa"] == pytest.approx(np.mean([a != b, a != c, b != c]))
    accuracies = [study.summary(run)["accuracy"] for run in runs]
    assert table["accuracy_sd"]["aswa"] == pytest.approx(np.std(accuracies, ddof=1))
    assert table["difference"]["aswa"] == pytest.approx(table["accuracy"].diff()["aswa"])
    assert (table["attention_entropy"] > 0).all()
    assert len(plotted(stability, table.reset_index()).figure.axes) == 6
