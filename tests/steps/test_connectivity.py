"""Twins, and the paths to them."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tests.support.command import command
from tests.support.studies import (
    GIVEN,
    copied,
    edited,
    make,
    outputs,
    plan,
    publish_parts,
    run_of,
    table_of,
    write_yaml,
)
from tests.support.tasks import TASK_SETTINGS, write_tasks
from winning_tickets.errors import UserError
from winning_tickets.plan.twins import twin_of

ON = {"connectivity": {"enabled": True}}


@pytest.mark.xdist_group("full")
def test_the_first_seed_s_parents_tickets_and_random_masks_have_paths(full):
    table, runs = table_of(full, "connectivity"), table_of(full, "runs").set_index("path")
    assert set(table["method"]) == {"dense", "one_shot", "iterative", "random_mask"}
    assert set(table["seed"]) == {1}
    assert not set(table["twin"]) & set(runs.index)
    for _, rows in table.groupby(["method", "target_sparsity"]):
        scores, first = rows.set_index("alpha")["score"], rows.iloc[0]
        assert scores.index.tolist() == [tenth / 10 for tenth in range(11)]
        assert scores[0] == runs.loc[[first["path"]], "score"].iloc[0]
        assert scores[1] == full.summary(full.runs[first["twin"]])["score"]
        assert first["barrier"] == pytest.approx((scores[0] + scores[1]) / 2 - scores.min())


def test_a_twin_differs_in_its_order_alone(finished, settings):
    study = copied(finished)
    run = run_of(study, "random_mask", 0.5)
    twin = twin_of(run)
    in_the_same_order = replace(twin, order_seed=run.seed)
    make(study, twin, in_the_same_order)
    assert outputs(study.folder(in_the_same_order)) == outputs(study.folder(run))
    files = [
        {(study.folder(one) / f"{name}.safetensors").read_bytes() for one in (run, twin)}
        for name in ("mask", "model")
    ]
    assert list(map(len, files)) == [1, 2]
    command("export", study.folder(twin), "out")
    assert "another data set" not in Path("out/README.md").read_text()


def test_a_path_has_the_losses_of_plain_transformers(settings):
    edits = {"precision": "fp32", "training": {"epochs": 2}, "pruning": {"ratios": [0.5]}}
    study = make(plan(edited(settings, ON | edits)))
    _, path = study.only_dataset.analyses.interpolations[1]
    files = study.folder(path.run.tokens.model) / "pretrained"
    model = AutoModelForSequenceClassification.from_pretrained(files).eval()
    rows = pd.read_parquet(study.folder(path.run.tokens.cleaned) / "test.parquet")
    inputs = AutoTokenizer.from_pretrained(files)(
        [*rows["text"]], padding=True, return_tensors="pt"
    )
    labels = torch.tensor((rows["label"] == "positive").tolist()).long()
    one, other = (load_file(study.folder(r) / "model.safetensors") for r in (path.run, path.twin))
    for point in study.summary(path)["points"]:
        alpha = point["alpha"]
        model.load_state_dict({n: (1 - alpha) * one[n] + alpha * other[n] for n in one})
        output = model(**inputs, labels=labels)
        assert point["loss"] == pytest.approx(output.loss.item(), rel=1e-4)
        assert point["score"] == pytest.approx((output.logits.argmax(1) == labels).float().mean())


@pytest.mark.parametrize("task", ["scores", "tags"])
def test_other_tasks_and_rewinds_are_drawn(task, settings, tiny_model):
    edits = {"data": {"path": str(write_tasks(Path("tasks.csv")))}, "training": {"epochs": 1}}
    edits["pruning"] = {
        "methods": ["one_shot"],
        "ratios": [0.5],
        "controls": [],
        "rewind": [0.5, 1],
    }
    edits["models"] = [str(tiny_model("xlnet"))]
    study = make(plan(edited(settings, edited(TASK_SETTINGS[task], edits | ON))))
    publish_parts(study, "connectivity")
    for _, losses in table_of(study, "connectivity").groupby("path")["loss"]:
        assert losses.iloc[1] == pytest.approx(losses.iloc[0], rel=0.1)


def test_weights_stay_until_the_path_is_scored(finished, settings):
    study = copied(finished, **ON)
    write_yaml(Path("config.yaml"), study.config.model_dump(exclude_unset=True))
    make(study, *study.twins)
    assert "twin of random_mask" in command("status")
    assert "Nothing to delete" in command("clean", "--weights")
    make(study)
    assert "twin-random_mask" in command("clean", "--weights")


def test_a_given_model_has_no_twin(settings, fine_tuned):
    study = plan(edited(settings, GIVEN | ON | {"models": [str(fine_tuned)]}))
    assert not study.twins
    with pytest.raises(UserError, match="Connectivity trains parents and tickets"):
        publish_parts(study, "connectivity")
