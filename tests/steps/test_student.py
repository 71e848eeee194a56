"""A parent of any family teaches a student, which is then cut."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.support.command import assert_card_gives_what_predict_gives, command
from tests.support.given import plain_logits, save_classifier
from tests.support.samples import invented_rows
from tests.support.studies import GIVEN, edited, make, plan, prepare, publish_parts, run_of, wanted
from tests.support.tasks import TASK_SETTINGS, write_tasks
from winning_tickets.analysis.deployment import judge_exports
from winning_tickets.artifacts.analyses import Inference
from winning_tickets.cluster.site import Site
from winning_tickets.data.split_files import read_split
from winning_tickets.data.texts import texts_of
from winning_tickets.devices.compute import Compute
from winning_tickets.errors import UserError
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.classifier import Classifier
from winning_tickets.plan.exhibits import wanted_parts
from winning_tickets.steps import write_report
from winning_tickets.training import tutoring
from winning_tickets.training.starting_point import load_split
from winning_tickets.training.student_texts import made_up_of_words


@pytest.fixture
def with_student(settings, tiny_model):
    def with_student(*edits):
        pruning = {"methods": ["structured"], "ratios": [0.5], "controls": []}
        pruning |= {"student": str(tiny_model("distilbert")), "structured": {"epochs": 1}}
        pruning |= {"tutoring": {"epochs": 1, "least_tokens": 3000}}
        own = edited(settings, {"pruning": pruning, "deployment": {"batch_sizes": 1}})
        for edit in edits:
            own = edited(own, edit)
        return plan(own)

    return with_student


def given_model(family, **config):
    return {"models": [str(save_classifier(family, **config))], "training": {"epochs": 0}}


def lessons(study):
    run = run_of(study, "student")
    train = load_split(study, run.tokens, "train")
    study.folder(run).mkdir(parents=True, exist_ok=True)
    return tutoring.tutored_examples(study, run, train, Compute(torch.device("cpu")))


@pytest.mark.parametrize("family", ["modernbert", "deberta-v2", "bart", "gpt2", "t5"])
def test_it_is_taught_what_plain_transformers_says(family, with_student):
    study = prepare(with_student(given_model(family)))
    make(study, run_of(study, "dense"))
    texts = texts_of(read_split(study.folder(run_of(study, "dense").tokens.cleaned), "train"))
    taught = lessons(study)
    assert taught.labels[:20] == pytest.approx(plain_logits("own", texts[:20]), abs=1e-3)
    assert len(taught) > len(texts)


def test_a_stopped_teacher_goes_on_where_it_was(with_student, monkeypatch):
    study = prepare(with_student(given_model("gpt2")))
    make(study, run_of(study, "dense"))
    monkeypatch.setattr(tutoring, "_TEXTS_AT_ONCE", 100)
    whole = lessons(study).labels
    (study.folder(run_of(study, "student")) / "tutor.safetensors").unlink()
    predict, parts = Classifier.predict, []

    def stop_once(*arguments):
        parts.append(len(arguments[1]))
        if len(parts) == 2:
            raise KeyboardInterrupt
        return predict(*arguments)

    monkeypatch.setattr(Classifier, "predict", stop_once)
    with pytest.raises(KeyboardInterrupt):
        lessons(study)
    assert np.array_equal(lessons(study).labels, whole)
    assert sum(parts) == len(whole) + 100


def test_it_learns_its_parent_and_stands_in_the_chain(with_student, fine_tuned):
    Path("more.txt").write_text("\n".join(dict(invented_rows(200, seed=5))))
    edits = {"models": [str(fine_tuned)], "margin": 0.2, "data": {"unlabelled": "more.txt"}}
    study = with_student(GIVEN, edits, {"pruning": {"tutoring": {"epochs": 6}}})
    make(study, *(s for s in wanted(study) if not isinstance(s, Inference)))
    table = judge_exports(study.only_dataset).query("format == 'onnx_int8'")
    assert table["method"].tolist() == ["dense", "student", "structured"]
    assert table["student"].notna().tolist() == [False, True, True]
    assert table["agreement"].min() > 0.95
    assert set(table["held_out_verdict"]) == {"matches"}
    publish_parts(study, *wanted_parts(study))
    write_report.main(Launch(study, Site()))

    folder, texts = study.results / table["export"].iloc[-1], list(dict(invented_rows(9, seed=7)))
    config = json.loads((folder / "config.json").read_text())
    assert (config["model_type"], config["id2label"]["0"]) == ("distilbert", "POSITIVE")
    assert "It is a student" in (folder / "README.md").read_text()
    found = assert_card_gives_what_predict_gives(folder, texts)["prediction"]
    assert (found == "POSITIVE").tolist() == list(plain_logits(fine_tuned, texts).argmax(1) == 0)


def test_an_int8_parent_of_another_family_is_tried_on_training_texts(with_student):
    study = prepare(with_student(given_model("modernbert")))
    (_, shipped), *_ = study.only_dataset.analyses.shipped
    formats = make(study, shipped.run, shipped).summary(shipped)["formats"]
    assert 0.9 < formats["onnx_int8"]["training_agreement"] <= 1
    assert "training_agreement" not in formats["onnx"]


def test_a_reranker_s_student_keeps_its_one_logit(with_student):
    table = pd.read_csv(write_tasks("tasks.csv"))
    table.assign(mood=1 * (table["mood"] == "positive")).to_csv("tasks.csv")
    data = {"data": {"path": "tasks.csv"} | TASK_SETTINGS["pairs"]["data"]}
    study = make(with_student(data, given_model("gpt2", id2label={0: "LABEL_0"})))
    command("export", folder := study.folder(run_of(study, "structured", 0.5)), "out")
    rows = pd.read_parquet(folder / "predictions.parquet")[:9]
    pairs = list(zip(*(table.loc[rows["id"], side] for side in ("first", "second")), strict=True))
    assert plain_logits("out", pairs) == pytest.approx(np.diff(np.stack(rows["logits"])), abs=0.05)


@pytest.mark.parametrize("name", TASK_SETTINGS)
def test_a_parent_that_the_study_fine_tunes_teaches_each_task(name, with_student):
    data = {"data": {"path": str(write_tasks(Path("tasks.csv")))}}
    longer = {
        "tutoring": {"epochs": 8, "least_tokens": 10_000},
        "methods": ["narrow"],
        "ratios": [],
    }
    study = make(with_student(data, TASK_SETTINGS[name], {"pruning": longer}))
    own, parent = (
        np.stack(pd.read_parquet(study.folder(run) / "predictions.parquet")["logits"])
        for run in (run_of(study, "student"), run_of(study, "dense"))
    )
    assert np.mean((own - parent) ** 2) < 0.5 * parent.var(axis=0).mean()


def test_a_student_that_cannot_be_cut_is_refused(with_student, tiny_model):
    with pytest.raises(UserError, match=r"pruning\.student: .* is of the type gpt2"):
        prepare(with_student({"pruning": {"student": str(tiny_model("gpt2"))}}))


@given(st.lists(st.tuples(st.text(), st.text()), min_size=1), st.integers(0, 9))
def test_made_up_pairs_keep_each_word_on_its_side(pairs, seed):
    made_up = made_up_of_words(pairs, 5, seed)
    assert made_up == made_up_of_words(pairs, 5, seed)
    for real, own in zip(zip(*pairs, strict=True), zip(*made_up, strict=True), strict=True):
        assert set("".join(own)) <= {" ", *"".join(real)}
