"""A user's folder, in which the real command and the real Snakemake run."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from tests.support.studies import edited, write_yaml
from winning_tickets.config.schema import read_yaml

BIN = Path(sys.executable).parent


@dataclass
class Project:
    folder: Path
    environment: dict = field(default_factory=dict)
    command: Path = BIN / "winning-tickets"
    # A command that the project's command runs under.
    prefix: tuple = ()

    def configure(self, edits):
        path = self.folder / "config.yaml"
        write_yaml(path, edited(read_yaml(path) if path.exists() else {}, edits))

    def start(self, *args, output):
        return subprocess.Popen(
            # Tests that run in the background, or under nohup, inherit these signals as ignored.
            ["env", "--default-signal=INT,HUP", *self.prefix, self.command, *args],
            cwd=self.folder,
            env=os.environ | self.environment,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def call(self, *args, fails=False):
        with self.start(*args, output=subprocess.PIPE) as process:
            try:
                output, _ = process.communicate(timeout=900)
            finally:
                process.kill()
        assert bool(process.returncode) == fails, output
        return output

    def run(self, *args, fails=False):
        return self.call("run", *args, fails=fails)

    def runs_table(self):
        return pd.read_csv(self.folder / "results/tables/runs.csv")

    def trained(self):
        """When each run's weights were written."""
        weights = self.folder.glob("results/runs/*/*/*/model.safetensors")
        return {path.parent.name: path.stat().st_mtime_ns for path in weights}


def training_jobs(output):
    """From Snakemake's table of jobs."""
    assert "Job stats" in output or "Nothing to be done" in output, output
    return sum(map(int, dict(re.findall(r"^(train\w*) +(\d+)$", output, re.MULTILINE)).values()))


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result
