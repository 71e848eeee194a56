"""A job's log. Its first entry says where the job runs, and its last why it failed."""

import logging
import os
import re
import socket
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from winning_tickets.escaping import printable_lines

KILLED = "Ended without a message: it was killed, by hand or for its use of time or memory."
_START = re.compile(r"Started on (\S+) as process (\d+)( of a cluster job)?")
_ERROR = re.compile(r"^\d{4}-\d\d-\d\d \S+ ERROR (.*)", re.MULTILINE | re.DOTALL)
# A job on another machine is taken to be dead after this long without an entry.
_SECONDS_OF_SILENCE = 600


class _PrintableFormatter(logging.Formatter):
    """Entries may quote users' text, whose escape codes must not reach a terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(super().format(record))


def _has_error(path: Path) -> bool:
    return path.is_file() and bool((log := JobLog.read(path)) and log.error)


def start_log(path: Path, job: str, on_cluster: bool) -> None:
    """Log to `path`, and to the terminal under the job's name, since jobs share a terminal."""
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    terminal.setFormatter(
        _PrintableFormatter("[{job}] {message}", style="{", defaults={"job": job})
    )
    if not on_cluster:
        # The controller prints an error that it finds in the log. A full disk may keep it out.
        terminal.addFilter(lambda record: record.levelno < logging.ERROR or not _has_error(path))
    logger = logging.getLogger("winning_tickets")
    logger.setLevel(logging.DEBUG)
    logger.handlers = [terminal]
    # On a full disk, tracebacks from the file handler would bury the error on the terminal.
    logging.raiseExceptions = False

    path.parent.mkdir(parents=True, exist_ok=True)
    file = logging.FileHandler(path, encoding="utf-8")
    file.setFormatter(_PrintableFormatter("{asctime} {levelname} {message}", "%F %T", style="{"))
    # The file comes first, so that the terminal's filter can see what it has taken.
    logger.handlers = [file, terminal]
    kind = " of a cluster job" if on_cluster else ""
    logger.debug("Started on %s as process %d%s", socket.gethostname(), os.getpid(), kind)


@dataclass(frozen=True)
class JobLog:
    text: str
    written_at: float

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            return cls(path.read_text(encoding="utf-8", errors="replace"), path.stat().st_mtime)
        except FileNotFoundError:
            return None

    @property
    def error(self) -> str | None:
        found = _ERROR.search(self.text)
        return found[1].strip() if found else None

    @property
    def is_running_without_slurm(self) -> bool:
        """Always False for a cluster job, whose state only the queue can tell."""
        start = _START.search(self.text)
        if not start or start[3] or self.error:
            return False
        if start[1] == socket.gethostname():
            return psutil.pid_exists(int(start[2]))
        return time.time() - self.written_at < _SECONDS_OF_SILENCE
