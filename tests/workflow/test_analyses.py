from pathlib import Path

import pandas as pd

from tests.support.project import training_jobs
from tests.support.studies import make, plan
from winning_tickets.config.schema import read_yaml


def test_analyses_train_nothing_and_are_redrawn_without_any_weights(project, monkeypatch):
    project.configure(
        {
            "seeds": [1, 2],
            "cleanings": ["light", "raw"],
            "cleaning_steps": {"raw": []},
            "pruning": {"cleanings": []},
            "explanations": {"enabled": True},
            "stability": {"enabled": True},
        }
    )
    monkeypatch.chdir(project.folder)
    study = make(plan(read_yaml(Path("config.yaml"))))
    assert "Nothing to delete" not in project.call("clean")
    assert "dense" not in project.call("clean", "--weights")
    # Each kind of job is left to Snakemake once.
    make(study, *study.only_dataset.analyses.inferences("stability")[1:])
    output, results = (
        project.run("explanations", "ensemble", "stability"),
        project.folder / "results",
    )
    assert training_jobs(output) == 0
    for name in ("explanations", "ensemble", "stability"):
        assert (results / f"tables/{name}.tex").exists()
    assert len(list(results.glob("figures/explanations/*.svg"))) == 4
    stability = pd.read_csv(results / "tables/stability.csv")
    assert stability["cleaning"].tolist() == ["light", "raw"]

    for path in [*results.rglob("*.safetensors"), results / "tables/stability.csv"]:
        path.unlink()
    project.run("stability")
    assert pd.read_csv(results / "tables/stability.csv").equals(stability)


def test_what_a_study_is_too_small_for_says_why_when_it_is_asked_for(project):
    project.configure({"training": {"epochs": 1}, "stability": {"enabled": True}})
    output = project.run("ensemble", "stability", fails=True)
    assert "Failed: An ensemble needs two members" in output
    assert "Failed: Stability compares seeds" in output
    assert training_jobs(output) == 0


def test_a_dry_run_counts_the_twins_of_a_target_that_is_named(project):
    assert "Runs to train: 4 of the study's 8." in project.run("connectivity", "--dry-run")
