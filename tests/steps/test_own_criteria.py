"""A criterion in a user's file."""

import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from tests.support.samples import OWN_CRITERION
from tests.support.studies import edited, make, plan, publish_parts, run_of
from winning_tickets.cluster.site import Site
from winning_tickets.errors import UserError
from winning_tickets.jobs.controller import Controller
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.sources import remember_sources
from winning_tickets.pruning.mask import Mask
from winning_tickets.training.starting_point import load_split

EACH = "for name, weight in context.weights.items()"
# By the body of the function, the line that is shown and what is said of it.
FAULTS = {
    f"return {{name[5:]: weight {EACH}}}": "Use the names in context.weights. It returns 'encoder",
    f"return {{name: weight.sum(0) {EACH}}}": "has the shape (16, 16). It gives the shape (16,)",
    f"return {{name: weight.log() {EACH}}}": "gives NaN as a score",
    f"return {{name: None {EACH}}}": "gives NoneType for bert",
    "return list(context.weights.values())": "returns list",
    "return context.gradients": "AttributeError: 'Context' object has no attribute 'gradients'",
    "import my_helpers": "Files beside it are not imported",
    "raise SystemExit(0)": "SystemExit",
}


def with_own(settings, source=OWN_CRITERION, criteria=("mine.py:score",), **pruning):
    Path("mine.py").write_bytes(source.encode())
    return plan(
        edited(settings, {"pruning": {"criteria": list(criteria), "controls": []} | pruning})
    )


def mask_of(study, method, sparsity):
    return Mask.load(study.folder(run_of(study, method, sparsity)) / "mask.safetensors").pruned


def test_it_decides_the_masks_of_one_shot_and_iterative(finished_settings):
    study = make(with_own(finished_settings))
    for method, scored in {"one_shot": ("dense", 0), "iterative": ("iterative", 0.5)}.items():
        weights = load_file(study.folder(run_of(study, *scored)) / "model.safetensors")
        mask = mask_of(study, method, 0.8)
        kept = torch.cat([weights[name][~pruned].abs() for name, pruned in mask.items()])
        gone = torch.cat([weights[name][pruned].abs() for name, pruned in mask.items()])
        assert 0 < kept.max() <= gone[gone > 0].min()
        assert study.summary(run_of(study, method, 0.8))["sparsity"] == pytest.approx(0.8, abs=1e-3)


def test_it_sees_the_trained_and_the_initial_weights_and_only_training_rows(finished_settings):
    source = """\
import json, torch
def score(context):
    name, rows = next(iter(context.weights)), []
    for batch in context.batches(None):
        rows += [ids[ids > 0].tolist() for ids in batch["input_ids"]]
    firsts = [weights[name][0, 0].item() for weights in (context.weights, context.initial_weights)]
    json.dump([name, firsts, rows, context.model.training], open("seen.json", "w"))
    scores = {name: torch.rand_like(weight) for name, weight in context.weights.items()}
    for weight in [*context.model.parameters(), *context.initial_weights.values()]:
        weight.data.zero_()
    return scores
"""
    study = make(with_own(finished_settings, source, methods=["one_shot"], ratios=[0.2, 0.3]))
    name, firsts, rows, has_dropout = json.loads(Path("seen.json").read_text())
    dense = run_of(study, "dense")
    files = (study.folder(dense), study.folder(dense.tokens.model) / "pretrained")
    trained, pretrained = (load_file(folder / "model.safetensors") for folder in files)
    assert firsts == [trained[name][0, 0], pretrained[name.removeprefix("bert.")][0, 0]]
    train = load_split(study, dense.tokens, "train")
    texts = [
        train.tokens[at:][:n].tolist() for at, n in zip(train.starts, train.lengths, strict=True)
    ]
    assert (sorted(rows), has_dropout) == (sorted(texts), False)
    # Its zeroing has not reached the ticket, and its random numbers follow the seed.
    assert study.summary(run_of(study, "one_shot", 0.2))["accuracy"] > 0.9
    lower, higher = (mask_of(study, "one_shot", sparsity) for sparsity in (0.2, 0.3))
    assert higher[name][lower[name]].all()


@pytest.mark.parametrize("body", FAULTS)
def test_a_fault_is_found_on_a_tiny_model_and_shown_with_its_line(body, finished_settings):
    study = with_own(finished_settings, f"\ufeff# Mine\r\ndef score(context):\r\n    {body}\r\n")
    with pytest.raises(UserError, match=r"mine\.py, line 3: ") as error:
        make(study, *study.criterion_trials)
    assert FAULTS[body] in str(error.value)
    assert f"\n    {body}\n" in str(error.value)


def test_a_fault_that_needs_pruned_weights_is_found_too(finished_settings):
    source = f"def score(context):\n    return {{name: weight + 0 / weight.abs().min() {EACH}}}"
    make(
        study := with_own(finished_settings, source, methods=["one_shot"]), *study.criterion_trials
    )
    with pytest.raises(UserError, match="gives NaN"):
        make(study := with_own(finished_settings, source), *study.criterion_trials)


@pytest.mark.parametrize(
    ("criterion", "source", "message"),
    [
        ("tailor", "", "Did you mean taylor"),
        ("mine.py", "", "as in mine.py:score"),
        ("other.py:score", "", "there is no file other.py"),
        ("mine.py:scor", OWN_CRITERION, "defines no scor. Did you mean score"),
        ("mine.py:score", "\ndef score(context)\n", r"line 2: expected ':'.*\n +def score"),
    ],
)
def test_a_wrong_name_is_refused_with_the_config(criterion, source, message, settings):
    with pytest.raises(UserError, match=message):
        with_own(settings, source, [criterion])


def test_an_edit_renames_only_its_own_runs_and_a_move_none(settings):
    both = ["magnitude", "mine.py:score"]
    plain = plan(edited(settings, {"pruning": {"controls": []}})).runs.keys()
    first = with_own(settings, criteria=both).runs.keys()
    second = with_own(settings, OWN_CRITERION + "# edited\n", both).runs.keys()
    assert (first & second, len(first - second)) == (plain, 3)
    Path("moved.py").write_text(OWN_CRITERION)
    assert with_own(settings, criteria=["moved.py:score", "magnitude"]).runs.keys() == first


def test_jobs_keep_the_version_of_their_start_and_figures_need_no_file(
    finished_settings, monkeypatch
):
    study = with_own(finished_settings, methods=["one_shot"], ratios=[0.5])
    monkeypatch.setattr(Launch, "export", lambda _: None)
    (controller := Controller(Launch(study, Site()))).start(on_cluster=False)
    Path("mine.py").write_text("raise RuntimeError('half edited')")
    make(study)
    controller.end()

    Path("mine.py").unlink()
    next(Path("results/criteria").iterdir()).unlink()
    again = plan(study.config.model_dump(exclude_unset=True))
    publish_parts(again, "tickets", "masks")
    assert "mine.py:score" in Path("results/figures/accuracy_vs_sparsity.svg").read_text()


def test_new_runs_without_the_file_ask_for_it(finished_settings):
    study = with_own(finished_settings)
    remember_sources(study.results, study.sources)
    Path("mine.py").unlink()
    with pytest.raises(UserError, match=r"mine\.py is needed, but is gone"):
        make(plan(study.config.model_dump(exclude_unset=True)))


def test_the_pretrained_mask_goes_by_magnitude_under_any_criterion(settings):
    def controls(criterion):
        pruning = {"criteria": [criterion], "controls": ["pretrained_mask", "random_mask"]}
        study = plan(edited(settings, {"pruning": pruning}))
        return [run_of(study, name, 0.5).folder for name in pruning["controls"]]

    pairs = zip(controls("magnitude"), controls("movement"), strict=True)
    assert [one == other for one, other in pairs] == [True, False]
