from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.support.studies import plan
from winning_tickets.files import atomic
from winning_tickets.jobs import folders
from winning_tickets.jobs.folders import build


def test_a_second_job_for_the_same_folder_waits_and_takes_the_first_one_s_result(
    settings, monkeypatch
):
    study, waiting = plan(settings), Event()
    monkeypatch.setattr(folders.log, "info", lambda *_: waiting.set())
    second = []
    with ThreadPoolExecutor() as pool:

        def first(_folder):
            second.append(pool.submit(build, study, study.splits, lambda _: {"by": "second"}))
            assert waiting.wait(timeout=30)
            return {"by": "first"}

        build(study, study.splits, first)
        second[0].result(timeout=30)
    assert study.summary(study.splits) == {"by": "first"}


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with atomic(tmp_path / "file") as file:
            file.write(b"half")
            raise OSError("no room")

    (tmp_path / "file").write_bytes(b"old")
    with pytest.raises(OSError, match="no room"):
        write_half()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}
