"""How far a run has got: lines for the log, and a file for `status`."""

import logging
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from winning_tickets.files import read_optional_json, write_json

log = logging.getLogger(__name__)

PROGRESS = "progress.json"
_SECONDS_BETWEEN_REPORTS = 15


@dataclass
class Progress:
    total_steps: int
    step: int = 0
    # Summed over all attempts, by "cpu" and "cuda".
    seconds: dict[str, float] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        return cls(**stored) if (stored := read_optional_json(folder / PROGRESS)) else None

    @property
    def fraction_done(self) -> float:
        return self.step / max(self.total_steps, 1)


class ProgressReporter:
    def __init__(self, folder: Path, total_steps: int, device_type: str) -> None:
        self._progress = Progress.read(folder) or Progress(total_steps)
        self._progress.seconds.setdefault(device_type, 0.0)
        self._path = folder / PROGRESS
        self._device_type = device_type
        self._reported_at = time.monotonic()
        # The step and the time of the last tick before this attempt's steps, for their pace.
        self._first_tick: tuple[int, float] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._write()

    def tick(self, step: int) -> None:
        progress = self._progress
        progress.step = step
        if not self._first_tick or self._first_tick[0] == step:
            self._first_tick = step, time.monotonic()
        first_step, first_time = self._first_tick
        if time.monotonic() - self._reported_at >= _SECONDS_BETWEEN_REPORTS:
            if step > first_step:
                pace = (time.monotonic() - first_time) / (step - first_step)
                total, left = progress.total_steps, duration(pace * (progress.total_steps - step))
                percent = 100 * progress.fraction_done
                log.info("Step %d of at most %d (%d%%), %s left", step, total, percent, left)
            self._write()

    def _write(self) -> None:
        now = time.monotonic()
        self._progress.seconds[self._device_type] += now - self._reported_at
        self._reported_at = now
        write_json(self._path, asdict(self._progress))


def duration(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:,.1f} h"


def seconds_spent(folders: Iterable[Path]) -> dict[str, float]:
    """The seconds of all attempts at these runs, keyed by "cpu" and "cuda"."""
    spent = {"cuda": 0.0, "cpu": 0.0}
    for progress in filter(None, map(Progress.read, folders)):
        for device, seconds in progress.seconds.items():
            spent[device] += seconds
    return spent
