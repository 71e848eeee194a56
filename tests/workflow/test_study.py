import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest

from tests.support.hub import serve_hub
from tests.support.project import Project, training_jobs, wait_for
from tests.support.studies import plan
from winning_tickets.commands.run import WORKFLOW
from winning_tickets.config.schema import read_yaml


def test_a_study_runs_offline_from_a_raw_file_to_its_figure(first_run):
    project, output = first_run
    results, runs = project.folder / "results", project.runs_table()
    assert training_jobs(output) == 4
    assert runs["method"].tolist() == ["baseline", "dense", *["one_shot"] * 2, *["iterative"] * 2]
    assert runs["sparsity"].tolist() == pytest.approx(runs["target_sparsity"].tolist(), abs=1e-3)
    assert runs["accuracy"].min() > 0.9
    assert set(runs["model_commit"]) == {"a" * 40}
    for folder in ("splits", "cleaned/light"):
        assert pd.read_parquet(results / folder / "test.parquet").shape == (44, 3)
    assert "<svg" in (results / "figures/accuracy_vs_sparsity.svg").read_text()
    assert "[bert/seed1/dense] Epoch 3: loss" in output
    assert "jobid" not in output
    assert not list(results.glob("runs/**/state.safetensors"))


def test_every_start_ends_with_the_main_table_the_paths_and_the_answer(first_run, project):
    again = project.run()
    assert "Nothing to be done" in again
    for output in (first_run[1], again):
        ending = output[output.index("BERT (dense parent") :]
        assert re.search(r"Iterative +51%.*undecided", ending)
        assert "Report:  results/report.html\nTables:  results/tables" in ending
        assert "There is no answer, since one seed cannot show a match." in ending
        assert ending.endswith((project.folder / "results/tables/answer.txt").read_text())


def test_a_study_too_small_for_a_verdict_is_told_so_before_it_trains(first_run):
    before_training = first_run[1].split("Training on")[0]
    assert "with one seed, no pruned model can match" in before_training
    assert "needs about 2,000 test rows" in before_training


def test_a_config_error_stops_the_start_with_one_line(project):
    output = project.run("--config", "pruning={ratios: [90]}", fails=True)
    assert output.splitlines()[-1].startswith("Config error: pruning.ratios: 90 is not between")
    assert "Traceback" not in output
    assert "Job stats" not in output


def test_a_config_file_that_is_missing_gets_one_line(project):
    (line,) = project.run("--configfile", "config.yaml", "figures", fails=True).splitlines()
    assert line.startswith("There is no config file figures.")


def test_a_model_that_the_hub_lacks_is_refused_before_any_job(project, tiny_model):
    with serve_hub("lab/model", {"a" * 40: tiny_model("bert")}) as hub:
        project.environment = {"HF_ENDPOINT": hub}
        assert training_jobs(project.run("-n", "--config", "models=[lab/model]")) == 4
        output = project.run("--config", "models=[lab/modle]", fails=True)
    assert "models: lab/modle is no short name, folder or model" in output
    assert "Job stats" not in output


def test_a_model_that_is_fetched_again_is_the_pinned_commit(project, tiny_model, tmp_path):
    (folder,) = project.folder.glob("results/models/*/")
    shutil.rmtree(folder)
    commits = {"a" * 40: tiny_model("bert"), "b" * 40: tiny_model("roberta")}
    with serve_hub("google-bert/bert-base-uncased", commits) as hub:
        project.environment = {"HF_ENDPOINT": hub, "HF_HOME": str(tmp_path / "cache")}
        project.run("downloads")
    weights = (folder / "pretrained/model.safetensors").read_bytes()
    assert weights == (tiny_model("bert") / "model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("options", "where"),
    [
        (["--cores=3"], "on 3 core"),
        (["--jobs=4"], "on 4 core"),
        ([f"--profile={WORKFLOW}/slurm"], "100 jobs"),
    ],
)
def test_a_dry_run_says_how_long_to_wait(options, where, project):
    output = project.run("-n", *options, "--config", "seeds=[2]")
    assert re.search(f"Time to wait for all jobs: .*{where}", output)


def test_other_rerun_triggers_are_refused(project):
    output = project.run("--rerun-triggers", "code", "--config", "margin=0.5", fails=True)
    assert "would repeat finished work" in output


# In every process, the weights of one run go to a device that is always full.
FULL_DISK = """
from pathlib import Path

def open_or_fill(path, mode="r", *args, open=Path.open, **options):
    if path.match({folder!r} + "/.model.safetensors.*"):
        path = Path("/dev/full")
    return open(path, mode, *args, **options)

Path.open = open_or_fill
"""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_and_a_diverging_loss_each_stop_only_their_run(project, monkeypatch):
    # Each seed has a baseline that is sound, and a parent that diverges.
    pruning = {"ratios": [0.3], "training": {"learning_rate": 1e30}}
    project.configure({"seeds": [2, 3], "pruning": pruning})
    monkeypatch.chdir(project.folder)
    study = plan(read_yaml(Path("config.yaml")))
    sound, full = (study.folder(point.run) for point in study.only_dataset.baselines)
    Path("startup").mkdir()
    Path("startup/sitecustomize.py").write_text(FULL_DISK.format(folder=str(full)))
    project.environment = project.environment | {"PYTHONPATH": "startup"}

    output = project.run(fails=True)
    assert "Failed: The disk is full" in output
    assert "Failed: The loss is no longer finite" in output
    assert "Traceback" not in output
    assert "run `winning-tickets partial`" in output
    for name in ("metrics.json", "model.safetensors", "predictions.parquet"):
        assert list(Path("results").glob(f"runs/bert/seed[23]/*/{name}")) == [sound / name]
    assert "1 finished, 0 running, 0 queued, 3 failed, 2 to do" in project.call("status")


def test_a_job_that_is_killed_is_listed_as_failed(project):
    project.configure({"seeds": [2]})
    with project.start("run", "baselines", output=subprocess.PIPE) as process:
        logs = wait_for(
            lambda: [
                p.read_text()
                for p in project.folder.glob("results/runs/*/seed2/*/log.txt")
                if p.stat().st_size
            ]
        )
        os.kill(int(re.search(r"as process (\d+)", logs[0])[1]), signal.SIGKILL)
        assert "Failed: Ended without a message: it was killed" in process.communicate()[0]


@pytest.mark.parametrize(("gpus", "threads", "at_once"), [(0, 1, 2), (1, 2, 1), (2, 2, 2)])
def test_no_more_runs_start_at_once_than_there_are_gpus(gpus, threads, at_once, project, tmp_path):
    listing = tmp_path / "nvidia-smi"
    listing.write_text("#!/bin/sh\n" + "echo GPU 0: Pretend\n" * gpus)
    listing.chmod(0o755)
    project.environment = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "CUDA_VISIBLE_DEVICES": "0,1",
    }
    project.configure({"device": "auto", "seeds": [2, 3]})
    # The jobs are scheduled as ever, and then fail at once for want of a shell.
    output = project.run(
        "baselines", "-p", "--cores=8", "--default-resources=shell_exec=/bin/false", fails=True
    )
    assert re.search(r"Execute (\d) jobs", output)[1] == str(at_once)
    assert ("threads: 2" in output) == (threads == 2)


def test_the_wheel_runs_in_any_folder_with_no_environment_active(project, tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, WORKFLOW]
    subprocess.run(build, check=True, capture_output=True)
    installed = tmp_path / "environment"
    venv.create(installed)
    # The libraries are this environment's. Its own .pth files, and so the checkout, stay out.
    (packages,) = installed.glob("lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "--python", installed / "bin/python", "install"]
    subprocess.run([*pip, "--no-deps", *tmp_path.glob("*.whl")], check=True, capture_output=True)
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    user = Project(project.folder, {"PATH": "/usr/bin:/bin"}, installed / "bin/winning-tickets")
    user.call("init")
    assert (user.folder / "slurm/config.yaml").exists()
    user.configure({"pruning": {"ratios": [0.3]}})
    output = user.run("tickets", "report", "-p")
    assert f"{packages}/winning_tickets/workflow/" in output
    assert user.runs_table()["target_sparsity"].max() == 0.3


def test_an_error_in_the_data_is_said_once_and_bare(project):
    (project.folder / "texts.csv").write_text("text,label\nso good,yes\n")
    output = project.run("splits", fails=True)
    assert output.count("needs two classes or more") == 1
    assert not re.search("Exception|Error|exit status", output)


def test_a_start_shows_its_progress_in_jobs_and_runs(first_run):
    assert re.search(r"\d+ of \d+ jobs done, 3 of 4 runs trained, .* left", first_run[1])
    assert not re.search(r"of \d+ steps", first_run[1])


def test_a_list_of_rates_is_chosen_from_and_followed_in_one_start(project):
    before = project.trained()
    project.configure({"training": {"learning_rate": [0.005, 1e30]}, "pruning": {"ratios": [0.4]}})
    planned = project.run("tickets", "-n")
    assert "Runs to train: 1 of the study's 3" in planned
    assert "If the rate that leads so far wins, the study has 1 more to train" in planned

    output = project.run("tickets")
    assert (before.items() <= project.trained().items(), "Failed" in output) == (True, False)
    assert len(project.trained()) == len(before) + 1
    assert project.runs_table()["target_sparsity"].max() == 0.4
    assert "No run has to be trained" in project.run("report", "-n")


def test_a_faulty_criterion_stops_the_start_before_any_training(project):
    (project.folder / "mine.py").write_text("def score(context):\n    return 1 / 0\n")
    project.configure({"seeds": [2], "pruning": {"criteria": ["magnitude", "mine.py:score"]}})
    output = project.run("tickets", fails=True)
    assert "mine.py, line 2: ZeroDivisionError: division by zero.\n    return 1 / 0" in output
    assert "Training on" not in output
