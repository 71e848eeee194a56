"""`shrink` and the target `deployment`, through the real command and Snakemake."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.support.command import refusal
from tests.support.project import Project, training_jobs
from tests.support.samples import invented_rows
from winning_tickets.shrink import shrinking_study


def test_one_command_shrinks_a_model_and_leaves_an_ordinary_study(fine_tuned, tmp_path):
    project, rows = Project(tmp_path), pd.DataFrame(invented_rows(400))
    rows[1] = (rows[1] == "positive").astype(int)
    for name, own in {"train": rows[:240], "dev": rows[240:320], "test": rows[320:]}.items():
        own.to_csv(tmp_path / f"{name}.tsv", sep="\t", header=False, index=False)
    shrink = ["shrink", fine_tuned, "train.tsv", "--validation=dev.tsv", "--test=test.tsv"]
    shrink += [
        "--text-column=0",
        "--label-column=1",
        "--margin=0.1",
        "--ratios=0.3",
        "--output=out",
    ]

    assert "the data has 0, 1" in project.call(*shrink, fails=True)
    assert not project.trained()
    output = " ".join(project.call(*shrink, "--labels=0=NEGATIVE,1=POSITIVE").split())
    assert "The fastest export that matches the dense model is" in output
    assert "Wrote out: " in output
    assert "drawn from the training file" not in output
    exported, given = (
        json.loads((folder / "winning_tickets.json").read_text())["cleaning_steps"]
        for folder in (tmp_path / "out", fine_tuned)
    )
    assert exported == given != []
    assert (tmp_path / "results/figures/accuracy_vs_latency.pdf").exists()
    assert "Nothing to be done" in project.run("--dry-run")

    before = pd.read_csv(table := tmp_path / "results/tables/deployment.csv")
    output = project.run("deployment", "--forcerun", "measure_latency", "--cores=3", "-p")
    after = pd.read_csv(table)
    assert training_jobs(output) == 0
    assert re.search(r"rule measure_latency:\n(    .*\n)*    threads: 3\n", output)
    assert after["score"].equals(before["score"])
    assert not after["milliseconds"].equals(before["milliseconds"])

    for path in (tmp_path / "results").rglob("*.onnx"):
        path.unlink()
    assert "is needed" in project.run("deployment", "--forcerun", "measure_latency", fails=True)
    assert "measure_latency" not in project.run("--dry-run")

    project.configure({"margin": 0.2})
    assert "config.yaml of your own" in project.call(*shrink, "--output=other", fails=True)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--labels=0:no", "--labels takes OLD=NEW"),
        ("--ratios=0.5,75", "Write a fraction: 0.75"),
        ("--metric=pearson", "has no meaning"),
        ("--test=lost.csv", "lost.csv"),
        ("--output=.", "exists already"),
    ],
)
def test_a_wrong_option_is_named_before_anything_is_written(option, cause, fine_tuned, settings):
    assert cause in refusal("shrink", fine_tuned, settings["data"]["path"], "--output=out", option)
    assert not list(Path().iterdir())


def test_a_model_from_elsewhere_reads_raw_text_and_may_have_several_labels(fine_tuned, settings):
    shutil.copytree(fine_tuned, "own", ignore=shutil.ignore_patterns("winning_tickets.json"))
    data = {"path": {"train": settings["data"]["path"]}, "label_column": ["POSITIVE", "NEGATIVE"]}
    study = shrinking_study("./own", data, ["0.5"], {})
    assert study.task.kind == "multi_label"
    assert not study.cleanings["raw"].cleaning_steps
