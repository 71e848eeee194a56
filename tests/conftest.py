import gc
import shutil
from contextlib import nullcontext
from functools import cache

import pytest
import torch
from hypothesis import settings as hypothesis_settings
from transformers import AutoModelForSequenceClassification

from tests.support.command import command
from tests.support.gpu import IS_REAL
from tests.support.gpu.cuda import simulated_cuda
from tests.support.samples import (
    MARKUP,
    ODD_LABELS,
    OWN_CRITERION,
    invented_rows,
    save_tiny_model,
    write_csv,
)
from tests.support.studies import (
    GIVEN,
    QUICK,
    edited,
    make,
    make_all_rates,
    plan,
    prepare,
    publish_parts,
    unshipped,
    wanted,
)
from tests.support.tasks import TASK_SETTINGS, write_tasks
from winning_tickets.artifacts.analyses import Inference

pytest_plugins = ["tests.support.exercise", "tests.support.trial"]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
hypothesis_settings.load_profile("seeded")
# As many as the workflow gives a small model, so that results compare bit for bit.
torch.set_num_threads(1)


def pytest_collection_finish():
    # Otherwise the garbage collector scans the libraries' millions of objects again and again.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def simulated_gpu(request, monkeypatch):
    """For a test marked `gpu`, unless the machine has a real one. Jobs never reach the hub."""
    if not request.node.get_closest_marker("gpu"):
        yield None
        return
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with nullcontext() if IS_REAL else simulated_cuda() as gpu:
        yield gpu


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return cache(lambda family: save_tiny_model(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def base_settings(tmp_path_factory, tiny_model):
    data = write_csv(tmp_path_factory.mktemp("data") / "texts.csv", invented_rows())
    return QUICK | {"data": {"path": str(data)}, "models": [str(tiny_model("bert"))]}


@pytest.fixture
def settings(base_settings, tmp_path, monkeypatch):
    """Of a small study that has not run yet, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return base_settings


@pytest.fixture(scope="session")
def finished(base_settings, tmp_path_factory):
    """A finished study, not to be changed."""
    return make(plan(base_settings | {"results": str(tmp_path_factory.mktemp("results"))}))


@pytest.fixture(scope="session")
def full_settings(base_settings, tmp_path_factory):
    """Of a study with every table and figure, whose names and texts look like markup."""
    folder = tmp_path_factory.mktemp("full")
    rows = [(f"{text} {MARKUP}", label) for text, label in invented_rows()]
    methods = ["one_shot", "iterative", "gradual"]
    controls = ["random_mask", "reinit", "pretrained_mask", "scratch"]
    edits = {
        "results": str(folder / "results"),
        "data": {"path": str(write_csv(folder / "<i>texts.csv", rows)), "labels": ODD_LABELS},
        "cleanings": ["light", "as_typed"],
        "cleaning_steps": {"as_typed": []},
        "seeds": [1, 2],
        "margin": 0.2,
        "pruning": {"methods": methods, "controls": controls, "gradual": {"epochs": 2}},
        "explanations": {"enabled": True, "rows": 3},
        "stability": {"enabled": True, "rows": 3},
        "connectivity": {"enabled": True},
    }
    return edited(base_settings, edits)


@pytest.fixture(scope="session")
def full(full_settings):
    """Finished, and not to be changed."""
    study = plan(full_settings)
    return make(study, *unshipped(study))


@pytest.fixture(scope="session")
def fine_tuned(finished, tmp_path_factory):
    """A user's own model, whose outputs are in another order than the data's classes."""
    folder = tmp_path_factory.mktemp("own") / "model"
    command("export", finished.folder(finished.only_dataset.baselines[0].run), folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    for parameter in model.classifier.parameters():
        parameter.data = parameter.data.flip(0)
    model.config.id2label, model.config.label2id = {0: "POSITIVE", 1: "NEGATIVE"}, None
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def shipped(base_settings, fine_tuned, tmp_path_factory):
    """A finished study that cuts that model, and exports and times it. Not to be changed."""
    edits = {
        "results": str(tmp_path_factory.mktemp("shipped")),
        "models": [str(fine_tuned)],
        "margin": 0.2,
        "pruning": {"ratios": [0.4, 0.99]},
    }
    study = plan(edited(edited(base_settings, GIVEN), edits))
    return make(study, *(s for s in wanted(study) if not isinstance(s, Inference)))


@pytest.fixture(scope="session")
def several_settings(base_settings, tmp_path_factory):
    """Of a study of three kinds of data, with criteria, transfer and a list of learning rates."""
    folder = tmp_path_factory.mktemp("several")
    (folder / "mine.py").write_text(OWN_CRITERION)
    tasks = {"data": {"path": str(write_tasks(folder / "tasks.csv"))}}
    moods = {"data": base_settings["data"], "training": {"learning_rate": [1e-6, 0.005, 1e30]}}
    edits = {
        "results": str(folder / "results"),
        "data": None,
        "datasets": {
            "moods": moods,
            "prices": edited(TASK_SETTINGS["scores"], tasks) | {"margin": 0.3},
            "tags": edited(TASK_SETTINGS["tags"], tasks),
        },
        "seeds": [1, 2],
        "margin": 0.2,
        "training": {"epochs": 4},
        "pruning": {"methods": ["one_shot"], "ratios": [0.5], "transfer": True},
    }
    edits["pruning"]["criteria"] = ["magnitude", "taylor", f"{folder}/mine.py:score"]
    return edited(base_settings, edits)


@pytest.fixture(scope="session")
def several(several_settings):
    """Finished with its tables, and not to be changed."""
    study = make(make_all_rates(prepare(plan(several_settings))))
    publish_parts(study, "baselines", "tickets")
    return study


@pytest.fixture
def study_with(request):
    """From an exhibit to a finished study that has it."""
    fixtures = dict.fromkeys(["accuracy_vs_latency", "deployment", "shapes"], "shipped")
    fixtures |= dict.fromkeys(["learning_rates", "criteria", "transfer"], "several")
    return lambda exhibit: request.getfixturevalue(fixtures.get(exhibit.name, "full"))


@pytest.fixture
def finished_settings(finished, settings):
    """Of a copy of the finished study, in the working folder."""
    shutil.copytree(finished.results, "results")
    return settings
