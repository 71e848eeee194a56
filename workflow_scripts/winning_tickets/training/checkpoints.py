"""When to save a run's state: at intervals, and when the job is told to stop."""

import logging
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from winning_tickets.errors import UserError
from winning_tickets.files import intact
from winning_tickets.training.state import TrainingState

log = logging.getLogger(__name__)


class Checkpoints:
    def __init__(self, state: TrainingState, path: Path, minutes: float) -> None:
        self._state = state
        self._path = path
        self._interval = 60 * minutes
        self._saved_at = time.monotonic()
        self._signal: signal.Signals | None = None

    @contextmanager
    def resumed(self) -> Iterator[None]:
        """Restore the checkpoint, if there is one, and defer stop signals until the next `tick`."""
        if self._path.exists():
            self._state.restore(intact(self._path, "delete it to train this run from its start"))
            log.info("Resuming from step %d", self._state.step)
        stop_signals = [signal.SIGTERM, signal.SIGINT]
        # Closing the terminal sends SIGHUP. Under `nohup` it is ignored, and must stay so.
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            stop_signals.append(signal.SIGHUP)
        handlers = {number: signal.signal(number, self._record_signal) for number in stop_signals}
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def tick(self) -> None:
        if self._signal or time.monotonic() - self._saved_at >= self._interval:
            self._state.save(self._path)
            self._saved_at = time.monotonic()
        if self._signal:
            raise UserError(
                f"Stopped by {self._signal.name} at step {self._state.step}. "
                "The state is saved, and the next start goes on from it."
            )

    def _record_signal(self, number: int, _frame: object) -> None:
        self._signal = signal.Signals(number)
