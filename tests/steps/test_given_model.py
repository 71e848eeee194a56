"""A user's fine-tuned model as the parent, under `training.epochs: 0`."""

import json
import shutil
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.command import command
from tests.support.samples import MOODS, invented_rows, write_csv
from tests.support.studies import GIVEN, edited, make, plan, prepare, publish_parts, run_of
from winning_tickets.errors import UserError
from winning_tickets.plan.warnings import study_warnings


@pytest.fixture
def given(settings, fine_tuned):
    shutil.copytree(fine_tuned, "own")
    settings = edited(edited(settings, GIVEN), {"models": ["./own"], "pruning": {"ratios": 0.5}})
    return lambda **edits: plan(edited(settings, edits))


def edit_config(**changes):
    path = Path("own/config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def logits_of(study, run):
    return np.stack(pd.read_parquet(study.folder(run) / "predictions.parquet")["logits"])


def test_it_keeps_its_head_and_its_classes_are_matched_by_name(given, finished):
    study = make(given(pruning={"methods": []}))
    assert study.summary(study.only_dataset.baselines[0].run)["environment"]["precision"] == "fp32"
    parent = study.only_dataset.baselines[0].run
    expected = logits_of(finished, finished.only_dataset.baselines[0].run)
    np.testing.assert_allclose(logits_of(study, parent), expected, atol=0.05)
    assert [study.summary(parent)[key] for key in ("steps", "epochs", "accuracy")] == [0, 0, 1]
    assert "finished 1.000" in command("status", "--configfile", config_file(study))


@pytest.mark.parametrize(
    ("method", "format_"),
    [("dense", "torch"), ("structured", "torch"), ("structured", "onnx_int8")],
)
def test_an_export_has_the_model_s_own_names_and_order(method, format_, shipped, settings):
    artifact = next(
        one for point, one in shipped.only_dataset.analyses.shipped if point.method.name == method
    )
    folder = shipped.folder(artifact) / format_
    names = json.loads((folder / "config.json").read_text())["id2label"]
    assert names == {"0": "POSITIVE", "1": "NEGATIVE"}
    rows = write_csv(Path("rows.csv"), invented_rows(40))
    found = pd.read_csv(StringIO(command("predict", folder, rows)))
    assert list(found)[-2:] == ["probability_POSITIVE", "probability_NEGATIVE"]
    assert (found["prediction"] == found["label"].str.upper()).mean() > 0.9


def test_an_export_of_ours_that_gets_other_text_than_it_was_trained_on_is_noticed(given):
    said = "cleaned otherwise than here"
    raw = given(cleaning_steps={"raw": []}, cleanings=["raw"])
    assert said in " ".join(study_warnings(prepare(raw)))
    assert said not in " ".join(study_warnings(prepare(given())))


def test_an_export_of_ours_that_gets_other_word_lists_is_noticed(given):
    def reading(typo, **edits):
        Path(f"{typo}.txt").write_text(f"$good\n{typo}\n")
        steps = {"cleaning_steps": {"spelt": ["misspellings"]}, "cleanings": ["spelt"]}
        return given(**steps, word_lists={"misspellings": f"{typo}.txt"}, **edits)

    study = make(reading("gud", pruning={"methods": []}))
    command("export", study.folder(study.only_dataset.baselines[0].run), "spelt")
    for typo in ("gud", "goood"):
        warnings = " ".join(study_warnings(prepare(reading(typo, models=["./spelt"]))))
        assert ("other word lists for misspellings" in warnings) == (typo == "goood")


def test_class_weights_are_said_to_have_no_effect(given):
    warnings = study_warnings(given(training={"class_weights": "balanced"}))
    assert "training.class_weights has no effect" in " ".join(warnings)


def config_file(study):
    Path("config.json").write_text(study.config.model_dump_json(exclude_unset=True))
    return "config.json"


def test_unnamed_classes_are_their_numbers_and_a_wrong_order_is_noticed(given):
    edit_config(id2label=None, label2id=None)
    for numbers, accuracy in (
        ({"positive": 0, "negative": 1}, 1),
        ({"positive": 1, "negative": 0}, 0),
    ):
        study = make(given(data={"labels": numbers}, pruning={"methods": []}))
        assert study.summary(study.only_dataset.baselines[0].run)["accuracy"] == accuracy
    assert "Check that data.labels" in " ".join(study_warnings(study))


def test_other_classes_are_refused_before_any_run(given):
    with pytest.raises(UserError, match=r"POSITIVE, NEGATIVE, and the data has 0, 1. Give each"):
        prepare(given(data={"labels": {"negative": 0, "positive": 1}}))
    three = write_csv(Path("three.csv"), invented_rows(classes=tuple(MOODS)))
    with pytest.raises(UserError, match=r"negative, neutral, positive. The data needs rows"):
        prepare(given(data={"path": str(three)}))


def test_a_model_without_a_head_or_for_another_task_is_refused(given, tiny_model):
    with pytest.raises(UserError, match=r"has no head that classifies texts"):
        prepare(given(models=[str(tiny_model("bert"))]))
    edit_config(problem_type="multi_label_classification")
    with pytest.raises(UserError, match=r"fine-tuned for data.task: multi_label"):
        prepare(given())


@pytest.mark.parametrize("pruning", [{"methods": ["iterative"]}, {"controls": ["scratch"]}])
def test_what_needs_the_pretrained_weights_says_so(pruning, given):
    with pytest.raises(UserError, match=r"repeats the parent's fine-tuning"):
        _ = given(pruning=pruning).runs


def test_a_head_that_is_dropped_is_announced(given):
    said = "./own is fine-tuned already, for POSITIVE, NEGATIVE"
    assert said in " ".join(study_warnings(prepare(given(training={"epochs": 1}))))
    assert said in " ".join(study_warnings(prepare(given(pruning={"training": {"epochs": 1}}))))
    assert said not in " ".join(study_warnings(prepare(given())))


def test_the_answer_and_the_card_state_what_is_assumed_of_the_held_out_rows(given):
    pruning = {"methods": ["gradual", "structured"]}
    study = make(given(seeds=[1, 2], margin=0.2, pruning=pruning))
    assert run_of(study, "gradual", 0.5).training.epochs == 3
    publish_parts(study, "baselines", "tickets", "masks", "training")
    answer = " ".join(Path("results/tables/answer.txt").read_text().split())
    for method in pruning["methods"]:
        command("export", study.folder(run_of(study, method, 0.5)), method)
    for text in (answer, *(Path(method, "README.md").read_text() for method in pruning["methods"])):
        assert "assumes that the model was not fine-tuned on the validation or test rows" in text
        assert "The validation and test rows were drawn from the training file" in text
    assert "it has seen them" in " ".join(study_warnings(study))


def test_held_out_files_get_no_warning(given):
    rows = invented_rows()
    splits = {"train": rows[:200], "validation": rows[200:250], "test": rows[250:]}
    files = {name: str(write_csv(Path(f"{name}.csv"), own)) for name, own in splits.items()}
    assert "it has seen them" not in " ".join(study_warnings(given(data={"path": files})))
