"""What `metric` and `training.class_weights` change, and what is said of them before training."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.samples import invented_rows, write_csv
from tests.support.studies import edited, make, plan, prepare
from winning_tickets.errors import UserError
from winning_tickets.plan.warnings import study_warnings

DEMO = {"data": {"path": "demo"}}


@pytest.fixture
def imbalanced(settings):
    """One row in ten is negative."""
    rows = invented_rows(400, ["negative", *["positive"] * 9])
    return edited(settings, {"data": {"path": str(write_csv(Path("rows.csv"), rows))}})


def warned(settings, **edits):
    study = plan(edited(settings, edits))
    return " ".join(study_warnings(make(study, study.only_dataset.splits)))


def test_the_default_metric_spelt_out_trains_nothing_and_another_does():
    default, named, other = (plan(DEMO | {"metric": m}) for m in (None, "accuracy", "mcc"))
    assert default.runs.keys() == named.runs.keys()
    assert default.runs.keys().isdisjoint(other.runs)
    assert default.only_dataset.tokens == other.only_dataset.tokens


def test_a_rewind_point_follows_a_parent_of_the_same_metric():
    study = plan(DEMO | {"metric": "mcc", "pruning": {"rewind": 0.5}})
    assert {run.full_run.folder for run in study.runs.values() if run.stop} <= study.runs.keys()


def test_renaming_keeps_the_higher_number_positive():
    settings = {"data": {"path": "demo", "labels": {0: "ok", 1: "fraud"}}, "metric": "f1"}
    assert plan(settings).only_dataset.task.with_classes(["fraud", "ok"]).positive_class == "fraud"


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"metric": "pearson"}, "set data.task to regression"),
        ({"metric": "macro-f1"}, "Did you mean macro_f1"),
        ({"metric": "mcc", "data": {"task": "multi_label"}}, "no meaning"),
        ({"data": {"label_column": ["a", "b"]}}, "data.task: multi_label"),
        ({"data": {"text_column": ["a", "b", "c"]}}, "or two for pairs"),
        ({"data": {"task": "regression"}, "training": {"class_weights": "balanced"}}, "no classes"),
        ({"training": {"class_weights": [1, 5]}}, "write balanced"),
        ({"split": {"group_column": "a", "order_column": "b"}}, "not both"),
        (
            {
                "data": {"text_column": [0, 1]},
                "cleanings": "n",
                "cleaning_steps": {"n": "add_negated"},
            },
            "single texts",
        ),
    ],
)
def test_settings_that_do_not_suit_the_task(edits, message):
    with pytest.raises(UserError, match=message):
        plan(edited(DEMO, edits))


@pytest.mark.parametrize(
    "edits",
    [{"metric": "f1", "positive_class": "nice"}, {"training": {"class_weights": {"nice": 2}}}],
)
def test_a_class_that_the_data_lacks_is_refused_before_training(edits, settings):
    with pytest.raises(UserError, match="nice is no class"):
        prepare(plan(edited(settings, edits)))


def test_imbalance_is_warned_of_unless_a_metric_is_chosen(settings, imbalanced):
    assert "f1 with positive_class: negative" in warned(imbalanced)
    assert "imbalanced" not in warned(imbalanced, metric="accuracy") + warned(settings)


def test_the_rows_that_a_margin_needs_follow_from_the_metric(settings, imbalanced):
    assert "about 2,000 test rows" in warned(imbalanced)
    assert "in MCC needs about 8,000" in warned(settings, metric="mcc")
    assert "in balanced accuracy needs about 5,600" in warned(
        imbalanced, metric="balanced_accuracy"
    )
    assert "in F1 needs about 10,000" in warned(imbalanced, metric="f1", positive_class="negative")


def test_scores_with_a_long_tail_need_more_rows_or_ranks(settings):
    scores = np.random.RandomState(0).lognormal(size=400)
    rows = [(text, score) for (text, _), score in zip(invented_rows(400), scores, strict=True)]
    data = {"path": str(write_csv(Path("rows.csv"), rows)), "task": "regression"}
    by_value, by_rank = warned(settings, data=data), warned(settings, data=data, metric="spearman")
    assert re.search(r"about \d\d,000 test rows.*Set metric: spearman", by_value)
    assert "about 2,200 test rows" in by_rank


def test_class_weights_reach_the_loss(imbalanced):
    def lean(weights):
        """The mean log-odds of the common class."""
        edits = {"training": {"class_weights": weights, "epochs": 1}, "pruning": {"methods": []}}
        study = make(plan(edited(imbalanced, edits)))
        rows = pd.read_parquet(
            study.folder(study.only_dataset.baselines[0].run) / "predictions.parquet"
        )
        return np.diff(np.stack(rows["logits"])).mean()

    assert lean(None) > 0.4 > lean("balanced") > -0.4 > lean({"Negative": 100})
