import shutil
import subprocess
import sys

import pytest

from tests.support.studies import edited, parent_of, plan, run_of

BASE = {"data": {"path": "demo"}, "seeds": [1], "pruning": {"ratios": [0.3, 0.6]}}


def planned(**edits):
    return plan(edited(BASE, edits))


def test_each_iterative_round_is_pruned_from_the_round_before():
    study = planned(pruning={"iterative": {"rate": 0.3, "rounds": 3}})
    rounds = [point.run for point in study.points if point.method.name == "iterative"]
    assert [run.sparsity for run in rounds] == [0.3, 0.51, 0.657]
    assert [run.mask.source for run in rounds] == [run_of(study, "dense"), *rounds[:-1]]
    assert rounds[0].folder == run_of(study, "one_shot", 0.3).folder


def test_one_shot_tickets_are_all_pruned_from_the_parent():
    study = planned()
    assert run_of(study, "one_shot", 0.6).mask.source == run_of(study, "dense")


def test_controls_stand_beside_the_tickets_of_the_first_method():
    study = planned(pruning={"methods": ["iterative", "one_shot"], "controls": ["random_mask"]})
    assert run_of(study, "random_mask", 0.6).mask.source == run_of(study, "iterative", 0.6)


@pytest.mark.parametrize(
    ("pruning", "shared"),
    [
        ({}, True),
        ({"training": {"batch_size": 240}, "train_fraction": 1}, True),
        ({"training": {"batch_size": 320}}, False),
        ({"train_fraction": 0.5}, False),
    ],
)
def test_the_parent_is_the_baseline_only_with_the_same_rows_and_settings(pruning, shared):
    study = planned(pruning=pruning)
    assert (run_of(study, "dense").folder == run_of(study, "baseline").folder) == shared
    assert parent_of(study, run_of(study, "iterative", 0.6)) == run_of(study, "dense")


def test_pruning_s_settings_win_over_a_model_s_and_those_over_the_general():
    study = planned(
        training={"epochs": 1, "patience": 1, "batch_size": 1},
        model_training={"bert-base-uncased": {"patience": 2, "batch_size": 2}},
        pruning={"training": {"batch_size": 240}},
    )
    baseline, ticket = run_of(study, "baseline").training, run_of(study, "one_shot", 0.3).training
    assert (baseline.epochs, baseline.patience, baseline.batch_size) == (1, 2, 2)
    assert (ticket.epochs, ticket.patience, ticket.batch_size) == (1, 2, 240)


def test_only_the_named_models_and_the_first_cleaning_are_pruned():
    study = planned(
        models=["bert", "roberta"],
        cleanings=["light", "raw"],
        cleaning_steps={"raw": []},
        pruning={"models": ["FacebookAI/roberta-base"]},
    )
    pruned = {(point.model, point.cleaning) for point in study.points if point.run.mask}
    assert (len(study.only_dataset.baselines), pruned) == (4, {("roberta", "light")})


def test_what_is_named_twice_is_one_point():
    twice = planned(
        models=["bert", "bert-base-uncased"], seeds=[1, 1], pruning={"ratios": [0.3, 0.6, 0.3]}
    )
    assert twice.points == planned().points


def test_each_model_has_its_own_tokens():
    study = planned(models=["bert", "roberta"])
    assert len({point.run.tokens.folder for point in study.only_dataset.baselines}) == 2


@pytest.mark.parametrize(
    "edit",
    [
        {"data": {"text_column": 0}},
        {"data": {"labels": {"neutral": None}}},
        {"split": {"seed": 1}},
        {"cleanings": ["few"], "cleaning_steps": {"few": ["urls"]}},
        {"training": {"max_length": 64}},
        {"training": {"weight_decay": 0}},
    ],
)
def test_a_setting_that_matters_changes_every_run(edit):
    assert not planned(**edit).runs.keys() & planned().runs.keys()


def test_a_model_folder_counts_by_its_content_and_not_its_place(tiny_model, tmp_path):
    original = planned(models=[str(tiny_model("bert"))]).runs.keys()
    moved = shutil.copytree(tiny_model("bert"), tmp_path / "moved")
    (moved / "notes.md").write_text("not read by transformers")
    assert planned(models=[str(moved)]).runs.keys() == original
    (moved / "model.safetensors").write_bytes(b"other weights")
    assert not planned(models=[str(moved)]).runs.keys() & original


@pytest.mark.parametrize(("parent", "own"), [(3e-5, 1.5e-4), (1e-4, 3e-4), (1e-3, 1e-3)])
def test_gradual_s_defaults_scale_from_its_parent_s_settings(parent, own):
    edits = {"training": {"epochs": 2, "learning_rate": parent}}
    default = run_of(planned(**edits, pruning={"methods": ["gradual"]}), "gradual", 0.6)
    spelt = {"methods": ["gradual"], "gradual": {"epochs": 6, "learning_rate": own}}
    assert run_of(planned(**edits, pruning=spelt), "gradual", 0.6).folder == default.folder


def test_all_has_the_analyses_that_are_switched_on_and_possible():
    assert planned().only_dataset.analyses.wanted == ["explanations"]
    large = {"seeds": [1, 2], "models": ["bert", "roberta"]}
    assert planned(**large).only_dataset.analyses.wanted == [
        "explanations",
        "ensemble",
        "stability",
    ]
    off = {name: {"enabled": False} for name in ("explanations", "ensemble", "stability")}
    assert planned(**large, **off).only_dataset.analyses.wanted == []


@pytest.mark.parametrize(("enabled", "new"), [(True, 4), (False, 0)])
def test_comparing_ways_of_averaging_adds_only_the_averaged_baselines(enabled, new):
    before = planned(seeds=[1, 2]).runs.keys()
    study = planned(seeds=[1, 2], stability={"enabled": enabled, "averaging": ["aswa", "naswa"]})
    assert (len(study.runs.keys() - before), before <= study.runs.keys()) == (new, True)
    assert all(
        scores.run.folder in study.artifacts
        for scores in study.only_dataset.analyses.inferences("stability")
    )


def test_controls_alone_have_no_agreement_with_their_parent_to_measure():
    assert not planned(
        seeds=[1, 2], pruning={"methods": [], "controls": ["scratch"]}
    ).only_dataset.analyses.agreements


def test_a_cleaning_can_start_from_another_and_leave_steps_out():
    study = planned(cleanings=["mine"], cleaning_steps={"mine": ["light", "-urls", "slang"]})
    steps = ("entities", "encoding", "users", "whitespace", "slang")
    assert study.only_dataset.cleanings["mine"].cleaning_steps == steps


def test_a_word_list_counts_by_its_content_and_only_where_it_is_used(tmp_path):
    def folders(name, content):
        (tmp_path / name).write_text(content)
        lists = {"misspellings": str(tmp_path / name)}
        study = planned(cleanings=["social", "paper"], word_lists=lists)
        return [cleaned.folder for cleaned in study.only_dataset.cleanings.values()]

    first, moved, changed = folders("a", "$one"), folders("b", "$one"), folders("a", "$two")
    assert first == moved
    assert (first[0] == changed[0], first[1] == changed[1]) == (True, False)


def test_starting_the_workflow_imports_nothing_heavy():
    code = "import sys, winning_tickets.cli, winning_tickets.jobs.controller; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pandas", "transformers", "snakemake", "nltk", "jamspell"} & set(modules)
