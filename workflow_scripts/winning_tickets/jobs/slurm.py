"""Queries of SLURM's queue and partitions."""

import logging
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

from winning_tickets.errors import UserError
from winning_tickets.stages.fingerprint import LENGTH
from winning_tickets.study.sources import working_folders

log = logging.getLogger(__name__)


class QueuedJob(NamedTuple):
    id: str
    state: str


def queued_jobs(results: Path, must_answer: bool = False) -> dict[str, QueuedJob]:
    """The unfinished jobs of all launches on these results, keyed by their stage's fingerprint."""
    jobs, folders = {}, working_folders(results)
    for line in _ask(["squeue", "--me", "--noheader", "--format=%i|%T|%k|%Z"], must_answer):
        # The executor plugin writes the rule and its wildcards into the comment.
        job = re.fullmatch(rf"(\w+)\|(\w+)\|rule_\S+-([0-9a-f]{{{LENGTH}}})\|(.*)", line)
        if job and Path(job[4]).resolve() in folders:
            jobs[job[3]] = QueuedJob(job[1], job[2])
    return jobs


def unfinished_job_ids() -> set[str]:
    """The ids of all this user's unfinished jobs, whichever folder they were submitted from."""
    return set(_ask(["squeue", "--me", "--all", "--noheader", "--format=%i"]))


def job_states(name: str) -> dict[str, str]:
    """The state of each job with this name that SLURM still remembers, keyed by id."""
    options = ["--all", "--array", "--states=all", "--noheader", "--format=%i %T"]
    return dict(map(str.split, _ask(["squeue", f"--name={name}", *options], must_answer=True)))


@cache
def time_limit(partition: str | None) -> int | None:
    """The partition's limit in minutes (None: the default partition). A longer job never starts."""
    limits = []
    for line in _ask(["sinfo", "--noheader", "--format=%P %l"]):
        name, limit = line.split()
        is_requested = name.rstrip("*") in partition.split(",") if partition else name.endswith("*")
        if is_requested and (parts := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit)):
            days, hours, minutes = (int(part or 0) for part in parts.groups())
            limits.append((days * 24 + hours) * 60 + minutes)
    return min(limits, default=None)


def _ask(command: list[str], must_answer: bool = False) -> list[str]:
    if not shutil.which(command[0]):
        return []
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        reason = answer.stderr.strip().rpartition("\n")[2]
        if must_answer:
            raise UserError(f"SLURM does not answer ({reason}). Start again when it does.")
        log.warning("SLURM does not answer, so its queue is left out (%s)", reason)
    return answer.stdout.splitlines()
