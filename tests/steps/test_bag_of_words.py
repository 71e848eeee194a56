"""The linear baseline, held to plain scikit-learn."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from tests.support.samples import invented_rows
from tests.support.studies import GIVEN, edited, make, plan, table_of
from tests.support.tasks import TASK_SETTINGS, reference_score, write_tasks
from winning_tickets.analysis.paired import answers
from winning_tickets.models.ngrams import Ngrams
from winning_tickets.tasks import task_named
from winning_tickets.training import budgets, linear
from winning_tickets.training.linear import Labelled, fit_linear_model

TWO_CLASSES = task_named(None).with_classes(["negative", "positive"])


@given(st.lists(st.text("abB é!\t\n\N{PILE OF POO}中", max_size=20), min_size=1, max_size=6))
def test_the_vectors_are_those_of_scikit_learn(texts):
    rows, counting = [[text] for text in texts], {"alternate_sign": False, "norm": None}
    counts = (
        HashingVectorizer(n_features=64, **counting, **own).transform(texts)
        for own in (
            {"token_pattern": r"\w+|[^\w\s]", "ngram_range": (1, 2)},
            {"analyzer": "char_wb", "ngram_range": (2, 5)},
        )
    )
    expected = [TfidfTransformer(sublinear_tf=True).fit_transform(own).toarray() for own in counts]
    np.testing.assert_allclose(
        Ngrams(64, [rows]).vectors(rows).toarray(), np.hstack(expected), 1e-5
    )


def labelled(rows):
    return Labelled([[text] for text, _ in rows], TWO_CLASSES.encode(pd.Series(dict(rows))))


def test_sorted_rows_that_do_not_fit_into_memory_are_learnt(monkeypatch):
    monkeypatch.setattr(linear, "_ROWS_IN_A_CHUNK", 50)
    monkeypatch.setattr(budgets, "CHARACTERS_KEPT_AS_VECTORS", 2000)
    monkeypatch.setattr(budgets, "linear_passes", lambda _: 1)
    rows = invented_rows(800)
    train, test = labelled(sorted(rows[:600], key=lambda row: row[1])), labelled(rows[700:])
    model = fit_linear_model(train, labelled(rows[600:700]), TWO_CLASSES)
    assert (model.logits(test.rows).argmax(axis=1) == test.labels).mean() > 0.97


@pytest.mark.parametrize("name", TASK_SETTINGS)
def test_each_task_is_learnt_and_scored_on_the_test_rows(name, settings):
    data = {"data": {"path": str(write_tasks(Path("tasks.csv"), 600))}}
    study = plan(edited(settings, edited(TASK_SETTINGS[name], data)))
    (bag,) = study.only_dataset.analyses.bags_of_words.values()
    make(study, bag.cleaned.splits, bag.cleaned, bag)
    row, rows = table_of(study, "bag_of_words").iloc[0], answers(study.folder(bag), "test")
    task = study.only_dataset.task_in(bag.cleaned)
    expected = reference_score(
        row["metric"], *(task.encode(rows[c]) for c in ("label", "prediction"))
    )
    assert row["score"] == pytest.approx(expected)
    assert row["score"] > 0.85
    assert min(row["milliseconds"], row["megabytes"]) > 0
    if name == "scores":
        assert (rows["prediction"] - rows["label"]).abs().mean() < 700


def test_it_is_a_line_and_a_printed_row(finished, shipped, several):
    score = table_of(finished, "bag_of_words")["score"].item()
    assert set(table_of(finished, "accuracy_vs_sparsity")["bag_of_words_score"]) == {score}
    assert table_of(shipped, "accuracy_vs_latency")["bag_of_words_score"].gt(0.9).all()
    scores = pd.read_csv(several.results / "tables/bag_of_words.csv")["score"]
    cells = " | ".join(f"{100 * score:.1f}" for score in scores)
    assert f"| Bag of words | {cells} |" in (several.results / "tables/main.md").read_text()


def test_there_is_none_without_labels_to_learn_from(settings):
    Path("texts.txt").write_text("so good\nso bad\n")
    data = {"path": {"train": {"texts": "texts.txt"}, "test": settings["data"]["path"]}}
    assert not plan(edited(settings, GIVEN | {"data": data})).only_dataset.analyses.bags_of_words
