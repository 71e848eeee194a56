import errno
import fcntl
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event
from unittest.mock import Mock

import pytest

from tests.support.studies import make, plan
from winning_tickets.errors import LostLockError, UserError
from winning_tickets.files import atomic, locks, write_bytes
from winning_tickets.jobs.folders import build
from winning_tickets.steps import ship
from winning_tickets.training.outcome import predictions_table


def test_a_second_job_for_the_same_folder_waits_and_takes_the_first_one_s_result(
    settings, monkeypatch
):
    study, waiting = plan(settings), Event()
    monkeypatch.setattr(locks.log, "info", lambda *_: waiting.set())
    second = []
    with ThreadPoolExecutor() as pool:

        def first(_folder):
            second.append(
                pool.submit(build, study, study.only_dataset.splits, lambda _: {"by": "second"})
            )
            assert waiting.wait(timeout=30)
            return {"by": "first"}

        build(study, study.only_dataset.splits, first)
        second[0].result(timeout=30)
    assert study.summary(study.only_dataset.splits)["by"] == "first"


@pytest.fixture(params=["missing", "on one node only"])
def unsound_flock(request, monkeypatch):
    def flock(*_):
        if request.param == "missing":
            raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(locks, "_LEASE_SECONDS", 1.0)


@contextmanager
def held_on_another_node(holding, folder, monkeypatch):
    with ExitStack() as held:
        with monkeypatch.context() as elsewhere:
            elsewhere.setattr(socket, "gethostname", lambda: "node7")
            held.enter_context(holding(folder))
        assert "node7" in (folder / locks.LEASE).read_text()
        yield


def test_a_lock_holds_across_nodes_while_its_job_lives(unsound_flock, tmp_path, monkeypatch):
    with held_on_another_node(locks.holding_folder, tmp_path, monkeypatch):
        assert locks.is_locked(tmp_path)
    assert not locks.is_locked(tmp_path)


def test_a_start_on_another_login_node_is_refused(unsound_flock, tmp_path, monkeypatch):
    with (
        held_on_another_node(locks.holding_results, tmp_path, monkeypatch),
        pytest.raises(UserError, match=r"in use by process \d+ on node7"),
        locks.holding_results(tmp_path),
    ):
        pass


def test_the_lock_of_a_job_killed_on_another_node_runs_out(unsound_flock, tmp_path, monkeypatch):
    with held_on_another_node(locks.holding_folder, tmp_path, monkeypatch):
        left_behind = (tmp_path / locks.LEASE).read_bytes()
    (tmp_path / locks.LEASE).write_bytes(left_behind)
    with locks.holding_folder(tmp_path):
        assert b"node7" not in (tmp_path / locks.LEASE).read_bytes()


def test_a_job_that_has_lost_its_lock_writes_nothing_more(unsound_flock, tmp_path):
    def take_over():
        (tmp_path / locks.LEASE).unlink()
        with locks.holding_folder(tmp_path):
            write_bytes(tmp_path / "weights", b"the second job's")

    with locks.holding_folder(tmp_path), ThreadPoolExecutor() as pool:
        pool.submit(take_over).result()
        with pytest.raises(LostLockError, match="another one has taken"):
            write_bytes(tmp_path / "weights", b"the stalled job's")
    assert (tmp_path / "weights").read_bytes() == b"the second job's"


def test_an_export_job_that_has_lost_its_lock_deletes_nothing(finished_settings, monkeypatch):
    study = plan(finished_settings)
    artifact = study.only_dataset.analyses.latency.shipped[0]
    theirs = study.folder(artifact) / "onnx/model.onnx"

    def stall_until_another_has_finished(*arguments):
        (study.folder(artifact) / locks.LEASE).write_text("another job's")
        theirs.parent.mkdir(exist_ok=True)
        theirs.touch()
        return predictions_table(*arguments)

    monkeypatch.setattr(ship, "predictions_table", stall_until_another_has_finished)
    with pytest.raises(LostLockError):
        make(study, artifact)
    assert theirs.exists()


def test_two_writers_of_one_file_do_not_mix_their_bytes(tmp_path):
    with atomic(tmp_path / "file") as slow:
        slow.write(b"slow")
        slow.flush()
        write_bytes(tmp_path / "file", b"quick and long")
        slow.write(b" one")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"slow one"}


def test_the_results_can_be_locked_on_a_full_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
    with locks.holding_results(tmp_path):
        assert locks.is_locked(tmp_path)


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with atomic(tmp_path / "file") as file:
            file.write(b"half")
            raise OSError("no room")

    (tmp_path / "file").write_bytes(b"old")
    with pytest.raises(OSError, match="no room"):
        write_half()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}
