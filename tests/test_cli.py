import os
import re
import shutil
import socket
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.command import command, refusal
from tests.support.studies import copied, edited, plan, run_of, unshipped, write_yaml
from winning_tickets.analysis.judging import judge
from winning_tickets.cluster import slurm
from winning_tickets.cluster.site import Site, load_site
from winning_tickets.errors import UserError
from winning_tickets.files import write_bytes, write_json
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.naming import artifact_name
from winning_tickets.report.exhibits.runs import tabulate as runs_table
from winning_tickets.training.progress import ProgressReporter


@pytest.fixture(autouse=True)
def no_cluster(monkeypatch):
    monkeypatch.setattr(slurm, "_call", lambda *_: [])


def configure(settings, **edits):
    write_yaml(Path("config.yaml"), edited(settings, edits))
    return plan(edited(settings, edits))


def stored_files():
    return {path: path.stat().st_mtime_ns for path in Path("results").rglob("*") if path.is_file()}


def test_init_writes_what_is_missing_and_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("init")
    assert load_site() == Site()
    profile = Path("slurm/config.yaml").read_text()
    Path("config.yaml").write_text("mine")
    Path("slurm/config.yaml").unlink()
    command("init")
    assert (Path("config.yaml").read_text(), Path("slurm/config.yaml").read_text()) == (
        "mine",
        profile,
    )


def test_status_before_anything_has_run(settings):
    configure(settings)
    assert "6 runs: 0 finished, 0 running, 0 queued, 0 failed, 6 to do" in command("status")
    assert not Path("results").exists()


def test_status_shows_progress_failures_and_what_is_still_needed(finished_settings):
    study = configure(finished_settings, seeds=[1, 2])
    running, failed, killed, *_ = (study.folder(r) for r in study.runs.values() if r.seed == 2)
    here = f"Started on {socket.gethostname()} as process {os.getpid()}"
    logs = {
        running: here,
        failed: f"{here}\n2026-01-01 10:00:00 ERROR [bold]No room\n",
        killed: "Started on node7 as process 1 of a cluster job",
    }
    for folder, text in logs.items():
        folder.mkdir(parents=True)
        (folder / "log.txt").write_text(text)
    write_json(killed / "progress.json", {"step": 1, "total_steps": 4, "seconds": {"cuda": 5400}})
    with ProgressReporter(running, total_steps=10, device_type="cpu") as reporter:
        reporter.tick(4)
    before = stored_files()
    output = command("status")

    assert stored_files() == before
    assert "12 runs: 6 finished, 1 running, 0 queued, 2 failed, 3 to do" in output
    assert re.search(r"dense +0.0% +finished \d\.\d{3} +running 40%", output)
    assert f"[bold]No room\n  Log: {failed}/log.txt" in output
    assert "it was killed" in output
    assert "Spent: 1.50 GPU-hours" in output
    assert re.search(r"Still needed: about \d+\.\d\d hours on CPUs and [\d.]+ kB of disk", output)


def test_status_of_a_study_on_cpus_speaks_of_neither_gpus_nor_slurm(finished_settings, monkeypatch):
    asked = []
    monkeypatch.setattr(slurm, "_call", lambda *command: asked.append(command) or [])
    study = configure(finished_settings, device="auto", seeds=[1, 2])
    assert ("GPU" in command("status"), asked) == (False, [])

    shutil.rmtree("results/runs")
    monkeypatch.setattr(os, "environ", dict(os.environ))
    Launch(study, Site(), on_cluster=True).export()
    assert command("status").count("GPU-hours") == 2
    assert asked


def test_status_says_why_finished_runs_no_longer_count(finished_settings):
    configure(finished_settings)
    output = command("status", "--config", "training={epochs: 4}")
    assert "6 run(s): training.epochs changed from 6 to 4" in output


def test_clean_deletes_only_when_told_and_only_what_the_product_wrote(finished_settings):
    old = plan(finished_settings)
    dropped, noted = (old.folder(run_of(old, m, 0.8)) for m in ("one_shot", "iterative"))
    own = [noted / "notes.txt", noted.with_name("mine-0123456789") / "metrics.json"]
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_text("{}")
    backup = shutil.copytree(dropped, dropped.with_name(f"{dropped.name}.backup"))
    study = configure(finished_settings, pruning={"ratios": [0.5]})
    before = stored_files()

    assert str(dropped) in command("clean")
    assert stored_files() == before
    command("clean", "--yes")
    assert not dropped.exists()
    assert list(noted.iterdir()) == own[:1]
    lock = Path("results/.lock")
    kept = [own[1].parent, backup, *map(study.folder, unshipped(study))]
    assert {p for p in before if set(p.parents) & set(kept)} | {own[0], lock} == set(stored_files())


def test_clean_frees_the_data_and_model_of_another_study_whole(finished_settings):
    configure(finished_settings, models=["bert"], split={"seed": 1})
    command("clean", "--yes")
    assert [path.name for path in Path("results").iterdir()] == [".lock"]


def test_clean_deletes_nothing_while_a_job_has_outlived_its_start(finished_settings):
    old = plan(finished_settings)
    busy = old.folder(run_of(old, "one_shot", 0.5))
    configure(finished_settings, seeds=[2])
    with FileLock(busy / ".lock"):
        assert f"A job in {busy} has not ended" in refusal("clean", "--yes")
    assert len(list(Path("results").glob("runs/*/*/*/model.safetensors"))) == len(old.runs)


def test_clean_keeps_the_weights_that_are_pruned_from(finished_settings):
    study = configure(finished_settings)
    table = runs_table(study.only_dataset)
    command("clean", "--weights", "--yes")
    left = {path.parent for path in Path("results").glob("runs/*/*/*/model.safetensors")}
    assert left == {
        study.folder(run_of(study, m, s)) for m, s in (("dense", 0), ("iterative", 0.5))
    }
    assert runs_table(study.only_dataset).equals(table)


def test_clean_keeps_the_weights_of_the_sparsest_match(finished_settings):
    study = configure(finished_settings)
    match, other = (run_of(study, method, 0.8) for method in ("one_shot", "iterative"))
    table = f"sparsest_match,path\nTrue,{match.folder}\nFalse,{other.folder}\n"
    write_bytes(study.results / "tables/tickets.csv", table.encode())
    command("clean", "--weights", "--yes")
    kept = [(study.folder(run) / "model.safetensors").exists() for run in (match, other)]
    assert kept == [True, False]


def test_clean_finds_the_reports_that_the_config_can_no_longer_make(finished_settings):
    study = configure(finished_settings)
    for name in ("stability.csv", "layers.csv", "mine.csv"):
        write_bytes(study.results / "tables" / name, b"")
    command("clean", "--yes")
    assert {path.name for path in study.results.glob("tables/*")} == {"layers.csv", "mine.csv"}


def test_a_model_from_a_folder_is_called_by_its_own_name(finished):
    assert "folder-" in (run := finished.only_dataset.baselines[0].run).stem
    assert (
        artifact_name(finished, run) == f"runs/{Path(finished.config.models[0]).name}/seed1/dense"
    )


@pytest.mark.parametrize("table", [None, "sparsest_match,path\n"], ids=["missing", "stale"])
def test_clean_finds_the_answer_without_its_table(table, full, settings):
    study = configure(copied(full).config.model_dump(exclude_unset=True))
    tickets = judge(study.only_dataset)
    answers = set(tickets.loc[tickets["sparsest_match"], "path"])
    shutil.rmtree("results/tables", ignore_errors=True)
    if table:
        write_bytes(study.results / "tables/tickets.csv", table.encode())
    command("clean", "--weights", "--yes")
    left = {name for name in study.runs if (study.results / name / "model.safetensors").exists()}
    assert set() < answers <= left < study.runs.keys()


def test_clean_keeps_what_may_yet_be_the_answer(finished_settings):
    study = configure(finished_settings, seeds=[1, 2])
    listed = command("clean", "--weights")
    assert ("random_mask" in listed, "one_shot" in listed, "iterative" in listed) == (
        True,
        False,
        False,
    )
    assert not study.marker(study.only_dataset.baselines[1].run).exists()


def test_a_killed_export_s_copy_is_removed_and_a_live_one_s_is_not(finished_settings):
    study = configure(finished_settings)
    places = [Path(".export-a"), study.results / "analyses/shipped-a-0123456789/.export-b"]
    live, own = Path(".export-live"), Path(".export-mine/notes.txt")
    write_bytes(own, b"mine")
    for cleaning in (
        ["clean", "--yes"],
        ["export", study.folder(study.only_dataset.baselines[0].run), "out"],
    ):
        for scratch in (*places, live):
            write_bytes(scratch / "model/model.safetensors", b"weights")
        with FileLock(live / ".lock"):
            command(*cleaning)
        assert [path.exists() for path in (*places, live, own)] == [
            *(False, cleaning[0] == "export", True, True)
        ]


@pytest.mark.parametrize("name", ["report.html", "tables/runs.csv", "README.md", "sources.json"])
def test_a_results_folder_of_the_user_s_is_never_written_into(name, settings):
    configure(settings)
    write_bytes(own := Path("results", name), b"mine")
    with pytest.raises(UserError, match=f"holds your own files, such as {own}"):
        Launch.from_config([], {})
    for arguments in (["clean", "--yes"], ["partial"]):
        assert "holds your own files" in refusal(*arguments)
    assert [path for path in Path("results").rglob("*") if path.is_file()] == [own]


def test_empty_folders_and_other_studies_leave_a_results_folder_free(settings, finished):
    configure(settings)
    shutil.copytree(finished.results, "results/other")
    Path("results/runs").mkdir(), Path("results/.gitkeep").touch()
    assert Launch.from_config([], {}).study.results == Path("results")
