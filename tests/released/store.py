"""Store a small study with a released commit, for `test_released.py` to open.

In an empty folder, with that commit checked out at RELEASE:

    PYTHONPATH=RELEASE:RELEASE/workflow_scripts python store.py ARCHIVE.tar.xz
"""

import os
import shutil
import signal
import subprocess
import sys
import tarfile
from contextlib import suppress
from pathlib import Path

from tests.support.samples import invented_rows, save_tiny_model, write_csv
from tests.support.studies import QUICK, edited, make, plan, write_yaml
from winning_tickets.errors import UserError
from winning_tickets.training.checkpoints import Checkpoints

SETTINGS = {
    "data": {"path": "texts.csv"},
    "models": ["./model"],
    "seeds": [1, 2],
    "margin": 0.1,
    "precision": "fp32",
    "pruning": {
        "methods": ["one_shot", "iterative", "gradual"],
        "controls": ["random_mask", "reinit", "pretrained_mask", "scratch"],
        "gradual": {"epochs": 2},
    },
    "explanations": {"enabled": True, "rows": 3},
    "stability": {"enabled": True, "rows": 3},
}
STOPPED_AT_TICK = 11


def command(*args):
    subprocess.run(
        [sys.executable, "-c", "from winning_tickets.cli import app; app()", *args], check=True
    )


def leave_unfinished(study, run):
    shutil.rmtree(study.folder(run))
    ticks, tick = iter(range(10**6)), Checkpoints.tick

    def stopping(checkpoints):
        if next(ticks) == STOPPED_AT_TICK:
            os.kill(os.getpid(), signal.SIGTERM)
        tick(checkpoints)

    Checkpoints.tick = stopping
    with suppress(UserError):
        make(study, run)


def main(archive):
    save_tiny_model("bert", Path("model"))
    write_csv(Path("texts.csv"), invented_rows())
    write_yaml(Path("config.yaml"), settings := edited(QUICK, SETTINGS))
    study = plan(settings)
    make(study, *study.stages.values())
    command("run")

    gradual = [run for run in study.runs.values() if run.ramp]
    command("export", str(study.folder(gradual[0])), "exported")
    command("predict", "exported", "texts.csv", "--output", "predicted.csv")
    shutil.copytree("results/tables", "tables", ignore=shutil.ignore_patterns("*.md", "*.tex"))
    shutil.copy(study.folder(gradual[-1]) / "predictions.parquet", "undisturbed.parquet")
    leave_unfinished(study, gradual[-1])

    def anonymous(member):
        """Without logs, which name the machine, and without the bulky figures."""
        left_out = {".snakemake", "logs", "log.txt", "figures", "report.html"}
        return None if left_out & set(Path(member.name).parts) else member

    with tarfile.open(archive, "w:xz") as file:
        file.add(".", filter=anonymous)


if __name__ == "__main__":
    main(sys.argv[1])
