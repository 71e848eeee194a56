"""Pairs, scores and several labels, from the raw file to the report and an export."""

import io
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.preprocessing import MultiLabelBinarizer
from transformers import pipeline

from tests.support.command import assert_card_gives_what_predict_gives, command, refusal
from tests.support.figures import drawn_texts, faults
from tests.support.studies import (
    GIVEN,
    edited,
    make,
    plan,
    publish_parts,
    run_of,
    table_of,
    unshipped,
)
from tests.support.tasks import TASK_SETTINGS, reference_score, write_tasks
from winning_tickets.cluster.site import Site
from winning_tickets.config.sections import Figures
from winning_tickets.errors import UserError
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.exhibits import exhibits_of, wanted_parts
from winning_tickets.report.exhibits import maker
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import figure_style
from winning_tickets.steps import view, write_report
from winning_tickets.tasks.task import METRIC_NAMES

pytestmark = pytest.mark.xdist_group("tasks")

DISTILLED = ("gradual", "structured", "narrow")
LEFT_OUT = {
    "pairs": set(),
    "scores": {"confusion", "faithfulness", "diversity"},
    "tags": {"confusion"},
}


@pytest.fixture(scope="module")
def finished_on(base_settings, tmp_path_factory):
    @cache
    def finished_on(name):
        folder = tmp_path_factory.mktemp(name)
        edits = {
            "results": str(folder / "results"),
            "data": {"path": str(write_tasks(folder / "tasks.csv", 450))},
            "split": {"group_column": "customer"},
            "cleanings": ["light", "raw"],
            "cleaning_steps": {"raw": []},
            "seeds": [1, 2],
            "margin": 0.2,
            "training": {"epochs": 8, "patience": 8},
            "pruning": {
                "methods": ["one_shot", *DISTILLED],
                "ratios": 0.3,
                "gradual": {"epochs": 2, "learning_rate": 1e-3},
                "structured": {"epochs": 2, "learning_rate": 1e-3},
                "narrow": {"epochs": 1, "least_tokens": 10_000},
            },
            "deployment": {"enabled": False},
            "explanations": {"enabled": True, "rows": 2, "perturbations": 100},
            "stability": {"enabled": True, "rows": 2},
        }
        study = plan(edited(edited(base_settings, TASK_SETTINGS[name]), edits))
        make(study, *unshipped(study))
        publish_parts(study, "tickets")
        return study

    return finished_on


@pytest.fixture(params=TASK_SETTINGS)
def name(request):
    return request.param


@pytest.fixture
def study(finished_on, name):
    return finished_on(name)


def predicted_on_test(study, path):
    rows = pd.read_parquet(study.results / path / "predictions.parquet")
    return rows[rows["split"] == "test"]


def test_every_score_recomputes_from_the_predictions(study, name):
    runs, tickets = (pd.read_csv(study.results / f"tables/{t}.csv") for t in ("runs", "tickets"))
    for run in runs.itertuples():
        rows = predicted_on_test(study, run.path)
        pair = [rows["label"], rows["prediction"]]
        if name == "tags":
            pair = map(MultiLabelBinarizer().fit(rows["label"]).transform, pair)
        assert run.score == pytest.approx(reference_score(run.metric, *pair))
        assert rows["group"].nunique() < len(rows)
    assert list(tickets["difference"]) == pytest.approx(
        list(tickets["score"] - tickets["parent_score"])
    )
    assert (tickets["lower"] < tickets["difference"]).all()


def test_the_task_is_learnt_and_survives_distillation(study):
    """Pairs and scores depend on the second text alone."""
    for run in (run_of(study, "dense"), *(run_of(study, m, 0.3) for m in DISTILLED)):
        assert study.summary(run)["score"] > 0.7


def test_the_kept_epoch_has_the_best_score_and_then_the_lowest_loss(study):
    for point in study.only_dataset.baselines:
        history = pd.read_csv(study.folder(point.run) / "history.csv")
        best = history.sort_values(["validation_score", "validation_loss"], ascending=[False, True])
        assert study.summary(point.run)["best_epoch"] == best["epoch"].iloc[0]


def test_predicted_scores_are_in_the_labels_units(finished_on):
    study = finished_on("scores")
    for run in (run_of(study, "dense"), *(run_of(study, m, 0.3) for m in DISTILLED)):
        rows = predicted_on_test(study, run.folder)
        assert (rows["prediction"] - rows["label"]).std() < 0.7 * rows["label"].std()
        assert rows["prediction"].mean() == pytest.approx(rows["label"].mean(), rel=0.1)


def test_figures_are_legible_and_name_the_metric(study, name, monkeypatch):
    shown = exhibits_of(study, *wanted_parts(study))
    assert {"confusion", "faithfulness", "diversity"} - {e.name for e in shown} == LEFT_OUT[name]
    for exhibit in shown:
        table = table_of(study, exhibit.name)
        if exhibit.table:
            assert maker(exhibit).printed(table).rows
        if exhibit.figure:
            table = table[table["figure"] == table["figure"].iloc[0]] if exhibit.folder else table
            with figure_style(settings := Figures()):
                plot = maker(exhibit).plot(table, Sheet(settings))
                texts = drawn_texts(plot.figure, monkeypatch)
            assert faults(plot.figure, texts) == []
            words = " ".join([plot.caption, *(text for text, _ in texts)])
            assert "accuracy" not in words.lower()
            assert "metric" not in table or METRIC_NAMES[study.only_dataset.task.metric] in words


def test_the_report_says_what_is_left_out_and_the_card_counts_each_row_once(study, name):
    launch = Launch(study, Site())
    write_report.main(launch)
    page = (study.results / "report.html").read_text()
    assert ("<h3>Left out</h3>" in page) == bool(LEFT_OUT[name])
    view.main(launch, "splits")
    card = pd.read_csv(study.results / "splits/data_card.csv").groupby("outcome")["rows"].sum()
    assert card["read"] == card.drop("read").sum() == 450


def test_an_export_predicts_as_its_run_did(study, name, tmp_path):
    run = run_of(study, "gradual", 0.3)
    stored, raw = predicted_on_test(study, run.folder), pd.read_csv(study.config.data.path)
    raw.iloc[stored["id"]].to_csv(tmp_path / "new.csv", index=False)
    command("export", study.folder(run), tmp_path / "model")
    columns = ["--text-column", "both"] if name == "tags" else []
    output = command("predict", tmp_path / "model", tmp_path / "new.csv", *columns)
    found = pd.read_csv(io.StringIO(output), keep_default_na=False)["prediction"]
    # The run may have computed in bf16.
    if name == "scores":
        assert list(found) == pytest.approx(list(stored["prediction"]), abs=100)
    else:
        expected = stored["prediction"].map(",".join) if name == "tags" else stored["prediction"]
        assert np.mean(found.to_numpy() == expected.to_numpy()) > 0.95

    classify = pipeline("text-classification", str(tmp_path / "model"), device=torch.device("cpu"))
    text = "a fine day" if name == "tags" else {"text": "a fine day", "text_pair": "so good"}
    answer = classify(text, **({"top_k": None} if name == "tags" else {}))
    if name == "scores":
        assert 500 < answer["score"] < 6000
    else:
        assert len(answer) == (3 if name == "tags" else 2)


def test_an_export_is_a_parent_as_it_is_and_ships_with_its_own_scores(study, name, settings):
    dense = run_of(study, "dense")
    command("export", study.folder(dense), "own")
    edits = {"results": "results", "models": ["./own"], "cleanings": ["light"], "seeds": [1]}
    edits["pruning"] = {"methods": []}
    settings = edited(edited(study.config.model_dump(exclude_unset=True), GIVEN), edits)
    given = make(plan(settings))
    make(given, *given.only_dataset.analyses.latency.shipped, given.only_dataset.analyses.latency)
    publish_parts(given, "deployment")
    table = pd.read_csv("results/tables/deployment.csv")
    assert len(table) == 6
    assert list(table["score"]) == pytest.approx([study.summary(dense)["score"]] * 6, abs=0.05)
    parent = predicted_on_test(given, given.only_dataset.baselines[0].run.folder)
    logits = (np.stack(rows["logits"]) for rows in (parent, predicted_on_test(study, dense.folder)))
    np.testing.assert_allclose(*logits, rtol=0.03, atol=0.1)
    folder = given.results / table["export"].iloc[-1]
    text = ("a sad day", "so good") if name != "tags" else "a sad day, so good"
    assert_card_gives_what_predict_gives(folder, [text])


@pytest.fixture
def given_scorer(finished_on, settings):
    """Plans a study of the model for scores, which is exported to `own`."""
    study = finished_on("scores")
    command("export", study.folder(run_of(study, "dense")), "own")
    edits = {"results": "results", "models": ["./own"], "cleanings": ["light"], "seeds": [1]}
    edits["pruning"] = {"methods": ["structured"], "ratios": 0.3}
    settings = edited(edited(study.config.model_dump(exclude_unset=True), GIVEN), edits)
    return lambda **edits: plan(edited(settings, edits))


def test_a_given_model_may_score_in_other_units_than_the_labels(given_scorer):
    rows = pd.read_csv(given_scorer().config.data.path)
    rows.assign(price=rows["price"] + 1e7).to_csv("shifted.csv", index=False)
    study = make(given_scorer(data={"path": "shifted.csv"}, precision="bf16"))
    for run in (run_of(study, "dense"), run_of(study, "structured", 0.3)):
        assert study.summary(run)["score"] > 0.7
        assert predicted_on_test(study, run.folder)["prediction"].max() < 6000


def test_a_given_scorer_s_export_keeps_its_name_and_its_sigmoid(given_scorer):
    config = json.loads((path := Path("own/config.json")).read_text())
    named = {"id2label": {"0": "relevance"}, "label2id": {"relevance": 0}, "problem_type": None}
    path.write_text(json.dumps(config | named))
    study = make(given_scorer(pruning={"methods": []}))
    command("export", study.folder(study.only_dataset.baselines[0].run), "out")
    pair = {"text": "so sad", "text_pair": "a good day"}
    before, after = (pipeline("text-classification", f, device="cpu")(pair) for f in ("own", "out"))
    assert before == after == {"label": "relevance", "score": 1}


def test_a_given_export_for_pairs_refuses_single_texts(given_scorer):
    with pytest.raises(UserError, match=r"fine-tuned on pairs. Name two columns"):
        make(given_scorer(data={"text_column": "second"}))


def test_explaining_and_predicting_need_the_right_number_of_texts(study, name, tmp_path):
    run, texts = study.folder(run_of(study, "dense")), ["so sad", "a good day"]
    right, wrong = (texts[:1], texts) if name == "tags" else (texts, texts[:1])
    output = command("explain", run, *right, "--perturbations=100")
    assert ("Predicted score" in output) == (name == "scores") != ("log-odds" in output)
    assert "The model reads" in refusal("explain", run, *wrong)
    if name != "tags":
        (tmp_path / "nli.jsonl").write_text('{"premise": "so sad", "hypothesis": "good"}')
        assert "prediction" in command("predict", run, tmp_path / "nli.jsonl")
    (tmp_path / "one.csv").write_text("a,b\nso sad,good\n")
    columns = [f"--text-column={column}" for column in "ab"[: len(wrong)]]
    assert "The model reads" in refusal("predict", run, tmp_path / "one.csv", *columns)
