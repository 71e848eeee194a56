"""Every job that takes a device, on a GPU. A new kind of job belongs here."""

import io
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from tests.support.command import command
from tests.support.gpu import IS_REAL, only_simulated
from tests.support.samples import FAMILIES, invented_rows
from tests.support.studies import GIVEN, copied, edited, make, outputs, plan, run_of
from tests.support.tasks import TASK_SETTINGS, write_tasks
from tests.support.training import pruned
from winning_tickets.artifacts.analyses import Explained, WordScores
from winning_tickets.commands.run import WORKFLOW
from winning_tickets.errors import UserError
from winning_tickets.pruning.criteria import CRITERIA
from winning_tickets.training.progress import Progress
from winning_tickets.training.step import Stepper

pytestmark = pytest.mark.gpu

# Four steps an epoch.
BRIEF = {"device": "cuda", "training": {"epochs": 1, "batch_size": 64}}
ONE_RATIO = {"ratios": [0.5], "controls": [], "gradual": {"epochs": 1}, "structured": {"epochs": 1}}
ONE_RATIO["narrow"] = {"epochs": 1, "least_tokens": 3000}
CONTROLS = ["random_mask", "reinit", "pretrained_mask", "scratch"]
KINDS = {
    "controls": {"pruning": {"methods": ["one_shot"], "controls": CONTROLS}},
    "rewinding": {"pruning": {"methods": ["iterative"], "ratios": [0.3, 0.5], "rewind": [0.5, 1]}},
    "criteria": {
        "pruning": {"methods": ["iterative"], "ratios": [0.3, 0.5], "criteria": [*CRITERIA]},
        "training": {"class_weights": "balanced"},
    },
    "embeddings": {"pruning": {"methods": ["one_shot", "gradual"], "embeddings": True}},
    "cut": {"pruning": {"methods": ["structured"], "controls": ["fewer_layers"]}},
    "narrow": {"pruning": {"methods": ["narrow"], "ratios": [0.6, 0.8]}, "precision": "fp16"},
    "by layer": {"pruning": {"methods": ["one_shot", "gradual"], "ranking": "layer"}},
    "2:4": {
        "pruning": {"methods": ["one_shot", "gradual"], "ranking": "2:4", "controls": CONTROLS}
    },
    "fp16": {"pruning": {"methods": ["one_shot", "gradual"]}, "precision": "fp16"},
    "aswa": {"pruning": {"methods": ["one_shot"]}, "training": {"averaging": "aswa"}},
    "naswa": {"pruning": {"methods": ["one_shot"]}, "training": {"averaging": "naswa"}},
}


def brief(settings, edits):
    return plan(edited(edited(settings, BRIEF | {"pruning": ONE_RATIO}), edits))


def assert_trained_on_a_gpu(study):
    for run in study.runs.values():
        # A head of the tiny model is an eighth of its encoder.
        tolerance = 0.125 if run.is_reshaped else 1e-3
        assert study.summary(run)["sparsity"] == pytest.approx(run.sparsity, abs=tolerance)
        assert list(Progress.read(study.folder(run)).seconds) == ["cuda"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_training(kind, settings):
    assert_trained_on_a_gpu(make(brief(settings, KINDS[kind])))


def test_a_user_s_criterion_is_given_the_gpu_and_may_answer_from_the_cpu(settings):
    code = (WORKFLOW / "docs/criteria.md").read_text().split("```python\n")[1].split("```")[0]
    code += "def on_host(context):\n    open('device', 'w').write(context.model.device.type)\n"
    code += "    return {n: s.detach().cpu().numpy() for n, s in score(context).items()}\n"
    Path("mine.py").write_text(code)
    pruning = {"methods": ["one_shot"], "criteria": ["mine.py:score", "mine.py:on_host"]}
    study = make(brief(settings, {"pruning": pruning}))
    assert_trained_on_a_gpu(study)
    masks = {path.read_bytes() for path in study.results.glob("runs/*/*/*/mask.safetensors")}
    assert (Path("device").read_text(), len(masks) == 1 or IS_REAL) == ("cuda", True)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_trains_and_is_explained(family, settings, tiny_model):
    edits = {"models": [str(tiny_model(family))], "pruning": {"methods": ["gradual"]}}
    study = make(brief(settings, edits | {"cuda_graphs": True, "compile": "always"}))
    assert_trained_on_a_gpu(study)
    run = study.folder(run_of(study, "gradual", 0.5))
    assert "Predicted" in command("explain", run, "so good", "--perturbations=100", "--device=cuda")


@pytest.mark.parametrize("name", TASK_SETTINGS)
@pytest.mark.parametrize("family", ["bert", "xlnet"])
def test_each_task_trains_and_is_explained(name, family, settings, tiny_model):
    edits = {
        "data": {"path": str(write_tasks(Path("tasks.csv")))},
        "models": [str(tiny_model(family))],
        "training": {"class_weights": None if name == "scores" else "balanced"},
        "pruning": {"methods": ["gradual"]},
        "explanations": {"rows": 2, "perturbations": 100},
        "cuda_graphs": True,
    }
    study = make(brief(settings, edited(TASK_SETTINGS[name], edits)))
    assert_trained_on_a_gpu(study)
    make(study, *study.only_dataset.analyses.inferences("explanations"))


@pytest.mark.parametrize("task", ["pairs", "scores"])
def test_a_student_is_taught_and_cut(task, settings, tiny_model):
    pruning = {"methods": ["structured"], "student": str(tiny_model("bert"))}
    edits = {
        "data": {"path": str(write_tasks(Path("tasks.csv")))},
        "models": [str(tiny_model("gpt2"))],
        "pruning": pruning | {"tutoring": {"epochs": 1, "least_tokens": 5000}},
        "cuda_graphs": True,
    }
    assert_trained_on_a_gpu(make(brief(settings, edited(TASK_SETTINGS[task], edits))))


def test_a_given_model_is_cut_without_labels(settings, fine_tuned):
    Path("texts.txt").write_text("\n".join(dict(invented_rows())))
    edits = {"models": [str(fine_tuned)], "data": {"path": {"texts": "texts.txt"}}}
    assert_trained_on_a_gpu(make(brief(settings, edited(GIVEN, edits | {"cuda_graphs": True}))))


def test_a_given_model_is_evaluated_and_cut(settings, fine_tuned):
    edits = edited(GIVEN, {"models": [str(fine_tuned)], "cuda_graphs": True})
    assert_trained_on_a_gpu(make(brief(settings, edits)))


def test_a_config_that_names_flash_attention_needs_no_kernel(settings, tiny_model):
    folder = Path(shutil.copytree(tiny_model("bert"), "flash"))
    config = json.loads((folder / "config.json").read_text())
    named = {"attn_implementation": "kernels-community/flash-attn2"}
    (folder / "config.json").write_text(json.dumps(config | named))
    assert_trained_on_a_gpu(
        make(brief(settings, {"models": ["./flash"], "pruning": {"methods": []}}))
    )


@pytest.mark.parametrize("graphs", [False, True])
@pytest.mark.parametrize("method", ["one_shot", "gradual", "structured", "narrow"])
def test_a_stopped_run_resumes(method, graphs, settings, monkeypatch):
    longer = {name: {"epochs": 3} for name in ("gradual", "structured", "narrow")}
    edits = {"cuda_graphs": graphs, "pruning": {"methods": [method]} | longer}
    study = make(brief(settings, edits | {"training": {"epochs": 3}}))
    run, step = run_of(study, method, 0.5), Stepper.step
    folder = study.folder(run)

    def stopping(stepper, *arguments):
        step(stepper, *arguments)
        if stepper.state.step == 6:
            os.kill(os.getpid(), signal.SIGTERM)

    whole, losses = outputs(folder), pd.read_csv(folder / "history.csv")["train_loss"].tolist()
    shutil.rmtree(folder)
    monkeypatch.setattr(Stepper, "step", stopping)
    with pytest.raises(UserError, match="Stopped by SIGTERM at step 6"):
        make(study, run)
    make(study, run)
    resumed = pd.read_csv(folder / "history.csv")["train_loss"].tolist()
    assert resumed == pytest.approx(losses, rel=0.05)
    # A real GPU adds in no fixed order.
    assert IS_REAL or outputs(folder) == whole


def test_explanations_and_word_scores_are_those_of_a_cpu(full, settings):
    explained, scores = (
        next(artifact for artifact in full.artifacts.values() if isinstance(artifact, kind))
        for kind in (Explained, WordScores)
    )
    study = copied(full, precision="fp32")

    def made_on(device):
        for artifact in (explained, scores):
            shutil.rmtree(study.folder(artifact))
        make(
            plan(study.config.model_dump(exclude_unset=True) | {"device": device}),
            explained,
            scores,
        )
        table = pd.read_parquet(study.folder(scores) / "word_scores.parquet")
        examples = study.summary(explained)["examples"]
        weights = [found["weights"] for row in examples for found in row["explainers"].values()]
        return np.concatenate([*table["attribution"], *table["attention"], *weights])

    assert made_on("cuda") == pytest.approx(made_on("cpu"), abs=1e-3)


def test_twins_train_and_their_paths_are_those_of_a_cpu(settings):
    edits = {"connectivity": {"enabled": True}, "precision": "fp32", "cuda_graphs": True}
    study = make(brief(settings, edits))
    assert_trained_on_a_gpu(study)
    _, path = study.only_dataset.analyses.interpolations[-1]
    on_gpu = pd.DataFrame(study.summary(path)["points"])
    shutil.rmtree(study.folder(path))
    make(brief(settings, edits | {"device": "cpu"}), path)
    assert on_gpu["loss"].tolist() == pytest.approx(
        [point["loss"] for point in study.summary(path)["points"]], abs=1e-4
    )


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("auto", 0.02)])
def test_predictions_are_those_of_a_cpu(precision, tolerance, finished, settings):
    Path("new.txt").write_text("\n".join(text for text, _ in invented_rows(20, seed=5)))
    run = finished.folder(run_of(finished, "one_shot", 0.5))
    on_gpu, on_cpu = (
        pd.read_csv(io.StringIO(command("predict", run, "new.txt", *options)))
        for options in (["--device=cuda", f"--precision={precision}"], ["--device=cpu"])
    )
    pd.testing.assert_frame_equal(on_gpu, on_cpu, atol=tolerance, rtol=0)


@only_simulated
@pytest.mark.parametrize("graphs", [False, True])
def test_no_step_waits_for_the_gpu(graphs, exercise, simulated_gpu):
    run, waits = pruned(exercise(device="cuda", precision="bf16", graphs=graphs)), []
    run.fit(lambda: waits.append(simulated_gpu.waits))
    # An epoch is 6 ticks of training and 1 of validation.
    assert len(set(waits[7:13])) == 1
    assert waits[13] > waits[12]


@only_simulated
@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError(),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"),
        RuntimeError('NVML_SUCCESS == r INTERNAL ASSERT FAILED at "CUDACachingAllocator.cpp":830'),
    ],
)
def test_out_of_memory_the_graphs_and_the_cache_go_before_the_batch_is_split(error, exercise):
    run, emptied = exercise(device="cuda", graphs=True), []

    def refuse_twice(*_):
        emptied.append(torch.cuda.empty_cache.call_count)
        if len(emptied) <= 2:
            raise error

    run.model.get_input_embeddings().register_forward_pre_hook(refuse_twice)
    stepper = run.stepper()
    stepper.step(run.train, np.arange(16), learning_rate=0.01)
    # The whole batch, the whole batch without graphs, and its two halves.
    assert emptied == [0, 1, 2, 2]


def test_a_model_that_does_not_fit_at_all_gets_a_message(settings, monkeypatch):
    def too_large(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")

    monkeypatch.setattr(torch.nn.Module, "to", too_large)
    with pytest.raises(UserError, match=r"no room for the model: .* 2 GiB\nAsk for a larger GPU"):
        make(brief(settings, {}))
