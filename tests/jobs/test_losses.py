"""No file of the user's is lost, and a damaged one of ours never passes."""

import os
import shutil
import signal
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.support.command import command, refusal
from tests.support.samples import invented_rows, write_csv
from tests.support.studies import edited, make, plan, publish_parts, run_of, write_yaml
from winning_tickets.errors import UserError, plain_message
from winning_tickets.files.locks import holding_results
from winning_tickets.jobs.controller import Controller
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.overwrites import claim_results
from winning_tickets.plan.sources import remember_sources
from winning_tickets.training.checkpoints import Checkpoints


def start(settings):
    write_yaml(Path("config.yaml"), settings)
    controller = Controller(Launch.from_config([], {}))
    controller.check_study()
    return controller


@pytest.mark.parametrize(
    "path", ["splits/train.parquet", "tables/runs.csv", "cleaned/light/test.parquet"]
)
@pytest.mark.parametrize("through_a_link", [False, True])
def test_a_raw_file_where_the_workflow_writes_is_refused(path, through_a_link, settings):
    raw = Path("data", path)
    raw.parent.mkdir(parents=True)
    raw.write_bytes(b"mine")
    Path("link").symlink_to(raw)
    edits = {"results": "data", "data": {"path": "link" if through_a_link else str(raw)}}
    with pytest.raises(UserError, match="lies where the workflow writes"):
        start(settings | edits)


def test_a_raw_file_beside_what_the_workflow_writes_is_fine(settings):
    Path("results/tables").mkdir(parents=True)
    claim_results(Path("results"))
    mine = write_csv(Path("results/tables/mine.csv"), invented_rows())
    assert start(settings | {"data": {"path": str(mine)}}).launch.study.runs


def test_clean_spares_stored_files_that_the_config_reads(finished_settings):
    old = plan(finished_settings)
    raw = old.folder(old.only_dataset.splits) / "train.parquet"
    write_yaml(Path("config.yaml"), finished_settings | {"data": {"path": str(raw)}})
    command("clean", "--yes")
    assert (raw.exists(), Path("results/runs").exists()) == (True, False)


def test_clean_deletes_nothing_while_a_study_runs(finished_settings):
    write_yaml(Path("config.yaml"), finished_settings | {"seeds": [2]})
    with holding_results(Path("results")):
        assert "Add --yes" in command("clean")
        assert f"is in use by process {os.getpid()}" in refusal("clean", "--yes")
    assert "Freed" in command("clean", "--yes")


def test_a_folder_does_not_take_the_digest_of_another_that_shares_its_results(
    settings, tmp_path, monkeypatch
):
    settings = settings | {"results": str(tmp_path / "shared"), "data": {"path": "texts.csv"}}
    studies = {}
    for seed, name in enumerate(["one", "other", "lacking"]):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        if name != "lacking":
            write_csv(Path("texts.csv"), invented_rows(seed=seed))
            studies[name] = study = plan(settings)
            remember_sources(study.results, study.sources)
            Path("texts.csv").unlink()
    with pytest.raises(UserError, match=r"there is no file texts\.csv"):
        plan(settings)
    shutil.copytree(tmp_path / "shared", "copy")
    assert (
        plan(settings | {"results": "copy"}).only_dataset.splits
        == studies["other"].only_dataset.splits
    )
    monkeypatch.chdir(tmp_path / "one")
    assert (
        plan(settings).only_dataset.splits
        == studies["one"].only_dataset.splits
        != studies["other"].only_dataset.splits
    )


@pytest.mark.parametrize("under_nohup", [False, True])
def test_a_closed_terminal_saves_the_run(under_nohup, tmp_path):
    state = Mock()
    checkpoints = Checkpoints(state, tmp_path / "state", minutes=60)
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN if under_nohup else lambda *_: None)
    try:
        with checkpoints.resumed():
            os.kill(os.getpid(), signal.SIGHUP)
            checkpoints.tick()
    except UserError as error:
        state.stopped(str(error))
    finally:
        signal.signal(signal.SIGHUP, before)
    assert state.save.called == state.stopped.called != under_nohup


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return path


def refusal_of(work):
    with pytest.raises(UserError) as error:
        work()
    return str(error.value)


@pytest.mark.parametrize(
    "name", ["model.safetensors", "mask.safetensors", "settings.json", "predictions.parquet"]
)
def test_a_run_with_a_cut_file_is_not_exported(name, finished_settings):
    study = plan(finished_settings)
    run = study.folder(run_of(study, "one_shot", 0.5))
    cut(run / name)
    (line,) = refusal("export", run, "exported").splitlines()
    assert f"{run / name} is damaged" in line
    assert not Path("exported").exists()


@pytest.mark.parametrize(
    "pattern",
    [
        "runs/*/*/dense-*/model.safetensors",
        "prepared/tokens-*/train.safetensors",
        "models/*/pretrained/tokenizer.json",
        "models/*/pretrained/model.safetensors",
    ],
)
def test_a_run_whose_input_is_cut_names_it(pattern, finished_settings):
    study = plan(edited(finished_settings, {"pruning": {"ratios": [0.6]}}))
    path = cut(*study.results.glob(pattern))
    assert refusal_of(lambda: make(study)).startswith(f"{path} is damaged")


def test_a_cut_state_is_not_thrown_away_unasked(finished_settings):
    study = plan(finished_settings | {"seeds": [2]})
    run = study.only_dataset.baselines[0].run
    state = study.folder(run) / "state.safetensors"
    state.parent.mkdir(parents=True)
    cut(Path(shutil.copy(next(study.results.glob("runs/*/seed1/*/model.safetensors")), state)))
    assert "delete it to train this run from its start" in refusal_of(lambda: make(study, run))
    state.unlink()
    assert make(study, run).marker(run).exists()


@pytest.mark.parametrize(
    ("name", "part"), [("predictions.parquet", "tickets"), ("history.csv", "training")]
)
def test_a_table_is_not_made_from_a_cut_file(name, part, finished_settings):
    study = plan(finished_settings)
    path = cut(study.folder(study.only_dataset.baselines[0].run) / name)
    assert refusal_of(lambda: publish_parts(study, part)).startswith(f"{path} is damaged")


def test_small_files_that_have_a_copy_or_only_help_may_be_cut(finished_settings):
    study = start(finished_settings).launch.study
    remember_sources(study.results, study.sources)
    folder, grid = (
        study.folder(study.only_dataset.baselines[0].run),
        command("status").partition("Spent")[0],
    )
    for path in (folder / "metrics.json", folder / "progress.json", study.results / "sources.json"):
        cut(path)
    assert command("status").startswith(grid)
    cut(folder / ".finished.json")
    assert "is damaged" in refusal_of(lambda: start(finished_settings))


def test_terminal_escapes_in_a_file_are_shown_and_not_obeyed(finished_settings):
    escape = "\x1b[2J"
    write_csv(Path("rows.csv"), [(text, "same") for text, _ in invented_rows()])
    study = plan(finished_settings | {"data": {"path": "rows.csv", "labels": {escape + "x": "y"}}})
    with pytest.raises(UserError) as error:
        make(study, study.only_dataset.splits)
    assert "\x1b" not in plain_message(error.value)
    assert r"no row has the label \x1b[2jx" in plain_message(error.value)
