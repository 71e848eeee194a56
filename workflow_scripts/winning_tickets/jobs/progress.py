"""How far a run has got: lines for the log, and a file for `status`."""

import logging
import os
import socket
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import psutil

from winning_tickets.files import read_json, write_json

log = logging.getLogger(__name__)

PROGRESS = "progress.json"
_SECONDS_BETWEEN_REPORTS = 15
_SECONDS_OF_SILENCE = 600


@dataclass
class Progress:
    step: int
    total_steps: int
    # Summed over all attempts, by "cpu" and "cuda".
    seconds: dict[str, float]
    host: str
    pid: int
    # None once the job has ended.
    heartbeat: float | None

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        path = folder / PROGRESS
        return cls(**read_json(path)) if path.exists() else None

    @property
    def is_alive(self) -> bool:
        if self.heartbeat is None or time.time() - self.heartbeat > _SECONDS_OF_SILENCE:
            return False
        return self.host != socket.gethostname() or psutil.pid_exists(self.pid)


class ProgressReporter:
    def __init__(self, folder: Path, total_steps: int, device_type: str) -> None:
        before = Progress.read(folder)
        self.progress = Progress(
            step=before.step if before else 0,
            total_steps=total_steps,
            seconds={device_type: 0.0} | (before.seconds if before else {}),
            host=socket.gethostname(),
            pid=os.getpid(),
            heartbeat=None,
        )
        self._path = folder / PROGRESS
        self._device_type = device_type
        self._reported_at = time.monotonic()

    def __enter__(self) -> Self:
        self._write(heartbeat=time.time())
        return self

    def __exit__(self, *_: object) -> None:
        self._write(heartbeat=None)

    def tick(self, step: int) -> None:
        self.progress.step = step
        if time.monotonic() - self._reported_at >= _SECONDS_BETWEEN_REPORTS:
            total = self.progress.total_steps
            log.info("Step %d of at most %d (%d%%)", step, total, 100 * step // total)
            self._write(heartbeat=time.time())

    def _write(self, heartbeat: float | None) -> None:
        now = time.monotonic()
        self.progress.seconds[self._device_type] += now - self._reported_at
        self.progress.heartbeat = heartbeat
        self._reported_at = now
        write_json(self._path, asdict(self.progress))
