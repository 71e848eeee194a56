"""What a release stored opens whole. `store.py` made each archive with that release."""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.command import command
from tests.support.project import Project, training_jobs
from winning_tickets.plan.study import Study

ARCHIVES = sorted(Path(__file__).parent.glob("version*.tar.xz"))
# On another processor, the run that is resumed here differs in its last digits.
CLOSE = {"check_exact": False, "atol": 1e-3}

pytestmark = pytest.mark.xdist_group("released")


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name)
def opened(request, tmp_path_factory):
    """The study after one start of today's command, its runs before that, and the output."""
    project = Project(tmp_path_factory.mktemp("released"))
    with tarfile.open(request.param) as archive:
        archive.extractall(project.folder, filter="data")
    return project, project.trained(), project.run()


def test_only_the_unfinished_run_trains_and_it_goes_on_where_it_was(opened):
    project, before, output = opened
    (resumed,) = project.trained().keys() - before.keys()
    assert (training_jobs(output), before.items() <= project.trained().items()) == (1, True)
    assert "Resuming from step 12" in output
    (path,) = project.folder.glob(f"results/runs/*/*/{resumed}/predictions.parquet")
    logits, undisturbed = (
        np.stack(pd.read_parquet(file)["logits"])
        for file in (path, project.folder / "undisturbed.parquet")
    )
    np.testing.assert_allclose(logits, undisturbed, atol=1e-2)


def test_old_columns_keep_their_values(opened):
    folder = opened[0].folder
    stored = sorted(folder.glob("tables/*.csv"))
    assert len(stored) >= 8
    for path in stored:
        old, new = pd.read_csv(path), pd.read_csv(folder / "results/tables" / path.name)
        assert list(new)[: len(old.columns)] == list(old)
        kept = old.columns.difference(["torch", "transformers"])
        pd.testing.assert_frame_equal(new[kept], old[kept], obj=path.name, **CLOSE)


def test_the_old_export_and_a_new_one_of_an_old_run_predict_the_same(opened, monkeypatch):
    project = opened[0]
    monkeypatch.chdir(project.folder)
    runs = project.runs_table()
    command("export", Path("results", runs["path"][runs["method"] == "gradual"].iloc[0]), "new")
    for folder in ("exported", "new"):
        command("predict", folder, "texts.csv", "--output", "again.csv")
        pd.testing.assert_frame_equal(*map(pd.read_csv, ["again.csv", "predicted.csv"]), **CLOSE)
    shutil.rmtree("new")


def test_status_and_clean_find_nothing_amiss(opened, monkeypatch):
    monkeypatch.chdir(opened[0].folder)
    assert "0 failed, 0 to do" in command("status")
    assert command("clean") == "Nothing to delete.\n"


def test_it_says_once_what_it_keeps(opened):
    project, _, output = opened
    assert output.count("an earlier release began the study") == 1
    assert "give `results` a new folder" in output
    assert "earlier release" not in project.run("--dry-run")


def test_new_runs_pair_with_the_stored_ones_until_the_study_is_redone(opened, monkeypatch):
    monkeypatch.chdir(opened[0].folder)
    stored = Study.load([], {}).runs
    more = Study.load([], {"seeds": [1, 2, 3]}).runs
    assert stored.keys() < more.keys()
    assert {run.training.batches for run in more.values()} == {"by_length"}
    at_random = Study.load([], {"training": {"batches": "random"}}).runs
    assert not at_random.keys() & stored.keys()
    assert {run.tokens for run in at_random.values()} == {run.tokens for run in stored.values()}
    anew = Study.load([], {"results": "anew"}).runs.values()
    assert {(r.training.batches, r.tokens.cleaned.splits.twins_together) for r in anew} == {
        ("random", True)
    }


def test_a_copy_of_the_runs_alone_is_known_too(opened, tmp_path, monkeypatch):
    monkeypatch.chdir(opened[0].folder)
    shutil.copytree("results/runs", tmp_path / "runs")
    assert Study.load([], {"results": str(tmp_path)}).runs.keys() == Study.load([], {}).runs.keys()
