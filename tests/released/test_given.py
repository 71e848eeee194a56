"""What `shrink` stored with an earlier release stays, unless it judged another model."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from tests.released.store import SHRINKING
from tests.support.command import command
from tests.support.project import Project
from winning_tickets.files import read_json, write_json
from winning_tickets.plan.study import Study


@pytest.fixture(params=sorted(Path(__file__).parent.glob("given-*.tar.xz")), ids=lambda p: p.name)
def enter(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return lambda name: monkeypatch.chdir(tmp_path / name)


def test_the_same_command_trains_and_exports_nothing(enter):
    enter("plain")
    project, table = Project(Path()), "results/tables/deployment.csv"
    before = project.trained(), pd.read_csv(table)
    assert "Wrote small" in project.call("shrink", "model", *SHRINKING, "--output=small")
    assert project.trained() == before[0]
    pd.testing.assert_frame_equal(pd.read_csv(table)[before[1].columns], before[1])
    command("predict", "small", "test.csv", "--output=out.csv")
    assert pd.read_csv("out.csv").eval("prediction == label").mean() > 0.95


@pytest.mark.parametrize("lost", ["nothing", "tokens"])
def test_runs_whose_tokens_were_wrong_are_redone(lost, enter):
    enter("marked")
    for folder in Path("results/prepared").glob(f"{lost}-*"):
        shutil.rmtree(folder)
    study = Study.load([], {})
    assert study.marker(study.only_dataset.splits).exists()
    assert not any(study.marker(run).exists() for run in study.runs.values())
    assert "with its own length and special tokens" in " ".join(command("status").split())


def test_a_verdict_on_rows_of_the_training_file_is_redone(enter):
    enter("plain")
    study = Study.load([], {})
    summary = read_json(study.marker(study.only_dataset.splits))
    summary["counts"]["equal_to_held_out"] = 100
    write_json(study.marker(study.only_dataset.splits), summary)
    assert Study.load([], {}).only_dataset.splits.for_given_model
