"""Store small studies with a released commit, for the tests beside this file to open.

In an empty folder, with that commit checked out at RELEASE:

    PYTHONPATH=RELEASE:RELEASE/workflow_scripts python store.py study version-COMMIT.tar.xz

With `given` in place of `study`, it stores what `shrink` leaves, as given-COMMIT.tar.xz.
"""

import os
import shutil
import signal
import subprocess
import sys
import tarfile
from contextlib import chdir, suppress
from pathlib import Path

from transformers import AutoTokenizer

from tests.support.samples import invented_rows, save_tiny_model, write_csv
from tests.support.studies import QUICK, edited, make, plan, write_yaml
from tests.support.tasks import TASK_SETTINGS, write_tasks
from winning_tickets.errors import UserError
from winning_tickets.training.checkpoints import Checkpoints

SETTINGS = {
    "datasets": {
        "moods": {"data": {"path": "texts.csv"}},
        "prices": edited(TASK_SETTINGS["scores"], {"data": {"path": "tasks.csv"}}),
    },
    "models": ["./model"],
    "seeds": [1, 2],
    "margin": 0.1,
    "precision": "fp32",
    "pruning": {
        "methods": ["one_shot", "structured", "gradual"],
        "ratios": [0.5],
        "controls": [],
        "gradual": {"epochs": 2},
    },
    "deployment": {"batch_sizes": [1]},
}
SHRINKING = ["train.csv", "--validation=dev.csv", "--test=test.csv", "--ratios=0.5", "--margin=0.2"]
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


def study():
    save_tiny_model("bert", Path("model"))
    write_csv(Path("texts.csv"), invented_rows())
    write_tasks(Path("tasks.csv"))
    write_yaml(Path("config.yaml"), settings := edited(QUICK, SETTINGS))
    command("run")

    whole = plan(settings)
    gradual = [run for run in whole.datasets[0].runs.values() if run.ramp]
    command("export", str(whole.folder(gradual[0])), "exported")
    command("predict", "exported", "texts.csv", "--output", "predicted.csv")
    shutil.copytree("results/tables", "tables", ignore=shutil.ignore_patterns("*.md", "*.tex"))
    shutil.copy(whole.folder(gradual[-1]) / "predictions.parquet", "undisturbed.parquet")
    leave_unfinished(whole, gradual[-1])


def given():
    """Two shrunk models. The word `today` is a special token of the one in `marked`."""
    rows = invented_rows(600)
    data = {"path": str(write_csv(Path("train.csv"), rows[:300]))}
    base = save_tiny_model("bert", Path("base"))
    trained = make(plan(edited(QUICK, {"data": data, "models": [str(base)]})))
    for name in ("plain", "marked"):
        command("export", str(trained.folder(trained.baselines[0].run)), f"{name}/model")
        with chdir(name):
            Path("model/winning_tickets.json").unlink()
            tokenizer = AutoTokenizer.from_pretrained(f"../{base}")
            if name == "marked":
                tokenizer.add_special_tokens({"additional_special_tokens": ["today"]})
            tokenizer.save_pretrained("model")
            for file, own in {
                "train": rows[:300],
                "dev": rows[300:450],
                "test": rows[450:],
            }.items():
                write_csv(Path(f"{file}.csv"), own)
            command("shrink", "model", *SHRINKING, "--output=small")
            shutil.rmtree("small")
    shutil.rmtree(base), shutil.rmtree("results"), Path("train.csv").unlink()


def anonymous(member):
    """Without the files that name the machine, and without the bulky figures."""
    left_out = {"logs", "log.txt", ".origins.json", "figures", "report.html"}
    parts = Path(member.name).parts
    if left_out & set(parts) or (".snakemake" in parts[:-1] and parts[-1] != "shrink.yaml"):
        return None
    return member


if __name__ == "__main__":
    {"study": study, "given": given}[sys.argv[1]]()
    with tarfile.open(sys.argv[2], "w:xz") as archive:
        archive.add(".", filter=anonymous)
