"""Fixtures for a study on the real SLURM, to which a test does some harm."""

import os
import re
import shutil
from contextlib import contextmanager

import psutil
import pytest

from tests.support.cluster import Cluster, why_unavailable
from tests.support.project import Project, wait_for
from tests.support.studies import edited, make, outputs, plan, prepare, write_yaml

POLL_OFTEN = ["--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"]
ON_SLURM = ["baselines", "--profile=slurm", *POLL_OFTEN]
# One run, long enough to be caught at work.
LONG_RUN = {"training": {"epochs": 60, "patience": 60}, "pruning": {"methods": []}}


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    if reason := why_unavailable():
        (pytest.fail if os.environ.get("REQUIRE_SLURM") else pytest.skip)(reason)
    cluster = Cluster(tmp_path_factory.mktemp("slurm"))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture(scope="session")
def undisturbed(base_settings, tmp_path_factory):
    results = tmp_path_factory.mktemp("undisturbed")
    study = make(plan(edited(base_settings, LONG_RUN | {"results": str(results)})))
    return outputs(study.folder(study.only_dataset.baselines[0].run))


class Trial(Project):
    """A study on the cluster whose one run is all that is left to do."""

    def __init__(self, folder, settings, cluster):
        super().__init__(folder, cluster.environment, prefix=cluster.enter)
        self.cluster, self.settings = cluster, settings
        self.call("init")
        write_yaml(folder / "config.yaml", settings)
        study = prepare(plan(settings))
        self.run_folder = folder / study.folder(study.only_dataset.baselines[0].run)

    def site(self, **settings):
        write_yaml(self.folder / "slurm/site.yaml", settings)

    @contextmanager
    def controller(self, *args, exit_code=0):
        log = self.folder / "controller.log"
        with log.open("w") as output, self.start("run", *ON_SLURM, *args, output=output) as process:
            try:
                yield process
                assert process.wait(timeout=600) == exit_code, log.read_text()
            finally:
                process.kill()

    def jobs(self, fields="%i"):
        return self.cluster.jobs(self.folder, "train", fields)

    def log(self):
        try:
            return (self.run_folder / "log.txt").read_text()
        except FileNotFoundError:
            return ""

    def wrap(self, command, script):
        """Puts a shell script in front of one of SLURM's commands, which it finds as $real."""
        path = self.folder / "bin" / command
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/bash\nreal={shutil.which(command)}\n{script}\n")
        path.chmod(0o755)
        self.environment = self.environment | {"PATH": f"{path.parent}:{os.environ['PATH']}"}

    def output(self):
        return (self.folder / "controller.log").read_text()

    def fill_the_node(self):
        return self.cluster("sbatch", "--parsable", "--exclusive", "--mem=100", "--wrap=sleep 300")

    def pause_in_training(self):
        """Hold the job still until the fault strikes. SLURM wakes a job before it signals it."""
        wait_for(lambda: "Epoch 2:" in self.log())
        step = psutil.Process(int(re.search(r"as process (\d+)", self.log())[1]))
        step.suspend()
        wait_for(lambda: step.status() == psutil.STATUS_STOPPED)
        return step

    def assert_resumed_to(self, undisturbed):
        assert re.search(r"Resuming from step [1-9]", self.log()), self.log()
        assert outputs(self.run_folder) == undisturbed


@pytest.fixture
def trial(cluster, settings, tmp_path):
    yield Trial(tmp_path, edited(settings, LONG_RUN), cluster)
    cluster("scancel", "--user=root")
    wait_for(lambda: not cluster("squeue", "--noheader"))
