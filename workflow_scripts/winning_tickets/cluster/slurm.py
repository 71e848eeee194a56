"""Asking SLURM about its queue and partitions, and cancelling jobs."""

import logging
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from winning_tickets.artifacts.artifact import LENGTH
from winning_tickets.errors import UserError
from winning_tickets.plan.sources import working_folders

log = logging.getLogger(__name__)
T = TypeVar("T")

# What SLURM's commands say when its controller or database is busy, restarting or out of reach.
OUTAGE = re.compile(
    "timed out|unable to contact|zero bytes|connection (refused|reset|failure)|standby mode"
    "|temporarily unavailable|not connected|unexpected message|persist_conn"
    "|(send|receive|shutdown) failure",
    re.IGNORECASE,
)
_SECONDS_TO_ANSWER, _SECONDS_BETWEEN_TRIES = 120, 5


class NoAnswerError(UserError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"SLURM does not answer ({reason}). Start again when it does.")
        self.reason = reason


class QueuedJob(NamedTuple):
    id: str
    state: str
    # The executor plugin writes the rule and its wildcards here.
    comment: str


def queued_jobs(results: Path) -> dict[str, QueuedJob]:
    """The unfinished jobs of all launches on these results, by their artifact's fingerprint."""
    jobs, folders = {}, working_folders(results)
    for line in _squeue("--me", "--format=%i|%T|%k|%Z"):
        job = re.fullmatch(rf"(\w+)\|(\w+)\|(rule_\S+-([0-9a-f]{{{LENGTH}}}))\|(.*)", line)
        if job and Path(job[5]).resolve() in folders:
            jobs[job[4]] = QueuedJob(job[1], job[2], job[3])
    return jobs


def unfinished_job_ids() -> set[str]:
    """The ids of all this user's unfinished jobs, whichever folder they were submitted from."""
    return set(_squeue("--me", "--format=%i"))


def jobs_named(name: str) -> dict[str, QueuedJob]:
    """Those that SLURM still remembers, ended or not, keyed by id."""
    lines = _squeue(f"--name={name}", "--array", "--states=all", "--format=%i|%T|%k")
    jobs = (QueuedJob(*line.split("|", 2)) for line in lines if line.count("|") >= 2)
    return {job.id: job for job in jobs}


def cancel_jobs_named(name: str) -> None:
    _call("scancel", f"--name={name}")


def time_limits() -> dict[str, int]:
    """In minutes, for each partition that has one. The default partition is also under ""."""
    limits = {}
    for line in _call("sinfo", "--all", "--noheader", "--format=%P %l"):
        if parts := re.fullmatch(r"(\S+?)(\*?) (?:(\d+)-)?(?:(\d+):)?(\d+):\d+", line.strip()):
            name, is_default, *duration = parts.groups()
            days, hours, minutes = (int(part or 0) for part in duration)
            limits[name] = (days * 24 + hours) * 60 + minutes
            limits |= {"": limits[name]} if is_default else {}
    return limits


def patiently(ask: Callable[[], T], meanwhile: str = "Ctrl-C stops the waiting.") -> T:
    """Ask again for as long as an outage lasts."""
    has_warned = False
    while True:
        try:
            return ask()
        except NoAnswerError as error:
            if not OUTAGE.search(error.reason):
                raise
            if not has_warned:
                log.warning("Waiting for SLURM to answer (%s). %s", error.reason, meanwhile)
            has_warned = True
        time.sleep(_SECONDS_BETWEEN_TRIES)


def _squeue(*options: str) -> list[str]:
    # Without --all, jobs in hidden partitions are left out.
    return _call("squeue", "--all", "--noheader", *options)


def _call(*command: str) -> list[str]:
    if not shutil.which(command[0]):
        return []
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=_SECONDS_TO_ANSWER)
    except subprocess.TimeoutExpired:
        raise NoAnswerError(f"{command[0]} timed out") from None
    if answer.returncode:
        raise NoAnswerError(answer.stderr.strip().rpartition("\n")[2])
    return answer.stdout.splitlines()
