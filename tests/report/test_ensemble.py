"""Ensembles of three members whose predictions the tests lay down."""

import numpy as np
import pandas as pd
import pytest

from tests.support.figures import plotted
from tests.support.studies import plan
from winning_tickets.analysis.ensemble import Votes, majority_vote
from winning_tickets.errors import UserError
from winning_tickets.files import write_json
from winning_tickets.report.exhibits import diversity, ensemble
from winning_tickets.tasks import SINGLE_LABEL

CLASSES = np.array(["negative", "positive"])
# How well each tells the classes apart in validation and in test. The last has them backwards.
SKILLS = {"bert": (1.2, 0.8), "roberta": (1.0, 1.0), "distilbert": (-1.0, -1.0)}


@pytest.fixture
def study(settings):
    study = plan({"data": {"path": "demo"}, "models": list(SKILLS), "seeds": [1, 2]})
    labels, is_test = np.arange(4000) % 2, np.arange(4000) >= 2000
    for place, point in enumerate(study.only_dataset.baselines):
        skill = np.array(SKILLS[point.model])[1 * is_test]
        margins = np.random.RandomState(place).normal(skill * (2 * labels - 1))
        rows = {
            "id": range(4000),
            "split": np.where(is_test, "test", "validation"),
            "label": CLASSES[labels],
            "prediction": CLASSES[1 * (margins > 0)],
            "logits": [[0, margin] for margin in margins],
        }
        write_json(study.marker(point.run), {"classes": CLASSES.tolist()})
        pd.DataFrame(rows).to_parquet(study.folder(point.run) / "predictions.parquet")
    return study


def rewrite(study, change):
    path = study.folder(study.only_dataset.baselines[2].run) / "predictions.parquet"
    change(pd.read_parquet(path)).to_parquet(path)


def test_stacking_learns_whom_to_trust_and_is_compared_with_the_best_on_validation(study):
    table = ensemble.tabulate(study.only_dataset)
    rows = table.set_index(table["model"].fillna(table["method"]))
    assert rows.index[rows["best_member"]].tolist() == ["bert"]
    # Normal margins of 0.8, 1 and 1 standard deviations, combined at best.
    assert rows["accuracy"][["bert", "stacking"]].tolist() == pytest.approx(
        [0.788, 0.948], abs=0.015
    )
    assert rows["accuracy"][["mean_probability", "majority_vote"]].max() < 0.8
    others = rows.drop("bert")
    assert others["difference"].tolist() == pytest.approx(
        list(others["accuracy"] - rows["accuracy"]["bert"])
    )
    assert rows["accuracy"].tolist() == pytest.approx(list((rows["tpr"] + rows["tnr"]) / 2))
    assert len(plotted(ensemble, table).figure.axes[0].get_yticks()) == 6


def test_shuffling_one_member_s_rows_changes_nothing(study):
    before = ensemble.tabulate(study.only_dataset), diversity.tabulate(study.only_dataset)
    rewrite(study, lambda rows: rows.sample(frac=1, random_state=0))
    assert ensemble.tabulate(study.only_dataset).equals(before[0])
    assert diversity.tabulate(study.only_dataset).equals(before[1])


def test_a_member_with_other_rows_is_refused(study):
    rewrite(study, lambda rows: rows.iloc[:-1])
    with pytest.raises(UserError, match="differ in their test rows"):
        ensemble.tabulate(study.only_dataset)


def test_independent_members_share_the_errors_that_chance_gives(study):
    table = diversity.tabulate(study.only_dataset)
    assert table["shared_errors"].tolist() == pytest.approx(
        list(table["shared_if_independent"]), abs=0.01
    )
    assert table["disagreement"][0] == pytest.approx(0.212 * 0.841 + 0.788 * 0.159, abs=0.02)
    assert len(plotted(diversity, table).figure.axes[0].get_yticks()) == 3


def test_probabilities_decide_a_vote_only_in_a_tie():
    shares = np.array([[[0.45, 0.55]], [[0.99, 0.01]], [[0.45, 0.55]]])
    task = SINGLE_LABEL.with_classes(CLASSES)
    votes = [Votes(task, np.zeros(1), np.log(shares[:members])) for members in (3, 2)]
    assert [majority_vote(some, some).item() for some in votes] == [1, 0]
