"""Starts that meet each other, or follow one that did not end well."""

import os
import re
import signal
import subprocess

import psutil
import pytest

from tests.support.project import Project, wait_for

LONG_RUN = {"seeds": [2], "training": {"epochs": 60, "patience": 60}}


@pytest.fixture
def training(project):
    """The controller of a start, and its training job, which is held still."""
    project.configure(LONG_RUN)

    def log():
        return "".join(p.read_text() for p in project.folder.glob("results/runs/*/seed2/*/log.txt"))

    with project.start("run", "baselines", output=subprocess.DEVNULL) as process:
        wait_for(lambda: "Epoch 2:" in log())
        job = psutil.Process(int(re.search(r"as process (\d+)", log())[1]))
        job.suspend()
        yield process, job
        process.kill()


def test_one_start_at_a_time_and_a_closed_terminal_needs_no_unlock(project, training, tmp_path):
    controller, job = training
    other = Project(tmp_path / "other", project.environment)
    other.folder.mkdir()
    (other.folder / "config.yaml").write_bytes((project.folder / "config.yaml").read_bytes())
    data = {"path": str(project.folder / "texts.csv")}
    other.configure({"results": str(project.folder / "results"), "data": data, "seeds": [1]})
    assert f"is in use by process {controller.pid}" in other.run("baselines", fails=True)

    for pid in (controller.pid, job.pid):
        os.kill(pid, signal.SIGHUP)
    job.resume()
    controller.wait()
    wait_for(lambda: list(project.folder.glob("results/runs/*/seed2/*/state.safetensors")))
    assert re.search(r"Resuming from step [1-9]", project.run("baselines"))


def test_a_collapsed_parent_is_warned_of_before_its_tickets_train(project):
    pruning = {"methods": ["one_shot"], "ratios": [0.3]}
    project.configure({"training": {"epochs": 1, "learning_rate": 1e-9}, "pruning": pruning})
    assert "has collapsed" in project.run("tickets").split("one_shot-0.3] Training on")[0]
    for file in ("figures/accuracy_vs_sparsity.tex", "tables/tickets.tex", "tables/runs.tex"):
        assert "collapsed" in (project.folder / "results" / file).read_text()
