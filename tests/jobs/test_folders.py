import errno
import fcntl
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.support.studies import plan
from winning_tickets.files import atomic
from winning_tickets.jobs import locks
from winning_tickets.jobs.folders import build


def test_a_second_job_for_the_same_folder_waits_and_takes_the_first_one_s_result(
    settings, monkeypatch
):
    study, waiting = plan(settings), Event()
    monkeypatch.setattr(locks.log, "info", lambda *_: waiting.set())
    second = []
    with ThreadPoolExecutor() as pool:

        def first(_folder):
            second.append(pool.submit(build, study, study.splits, lambda _: {"by": "second"}))
            assert waiting.wait(timeout=30)
            return {"by": "first"}

        build(study, study.splits, first)
        second[0].result(timeout=30)
    assert study.summary(study.splits) == {"by": "first"}


@pytest.fixture
def without_flock(monkeypatch):
    def missing(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", missing)
    monkeypatch.setattr(locks, "_LEASE_SECONDS", 1.0)


def test_without_flock_a_lock_holds_while_its_job_lives(without_flock, tmp_path):
    with locks.holding_folder(tmp_path), ThreadPoolExecutor() as pool:
        assert pool.submit(locks.is_locked, tmp_path).result()
    assert not locks.is_locked(tmp_path)


def test_without_flock_the_lock_of_a_job_killed_on_another_node_runs_out(
    without_flock, tmp_path, monkeypatch
):
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(socket, "gethostname", lambda: "node7")
        with locks.holding_folder(tmp_path):
            left_behind = (tmp_path / locks.LEASE).read_bytes()
    assert b"node7" in left_behind
    (tmp_path / locks.LEASE).write_bytes(left_behind)
    with locks.holding_folder(tmp_path):
        assert b"node7" not in (tmp_path / locks.LEASE).read_bytes()


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with atomic(tmp_path / "file") as file:
            file.write(b"half")
            raise OSError("no room")

    (tmp_path / "file").write_bytes(b"old")
    with pytest.raises(OSError, match="no room"):
        write_half()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}
