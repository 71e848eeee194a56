"""The state of each run, read from its folder and the queue. Takes no lock and writes nothing."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

from rich import filesize

from winning_tickets.artifacts.artifact import FINISHED, LOG, Artifact
from winning_tickets.artifacts.run import Run
from winning_tickets.cluster.slurm import NoAnswerError, QueuedJob, queued_jobs
from winning_tickets.devices.workstation import count_gpus
from winning_tickets.jobs.costs import RunCost
from winning_tickets.jobs.launch import has_used_slurm
from winning_tickets.jobs.logs import KILLED, JobLog
from winning_tickets.jobs.speeds import Speeds, likely_speeds
from winning_tickets.plan.study import Study
from winning_tickets.training.progress import Progress

log = logging.getLogger(__name__)

State = Literal["finished", "running", "queued", "failed", "to do"]


@dataclass(frozen=True)
class Status:
    state: State
    progress: Progress | None
    error: str | None = None

    @property
    def fraction_done(self) -> float:
        return self.progress.fraction_done if self.progress else 0.0


def statuses(study: Study) -> dict[str, Status]:
    """The status of every artifact, keyed by its folder."""
    try:
        queue = queued_jobs(study.results) if has_used_slurm(study.results) else {}
    except NoAnswerError as error:
        log.warning("SLURM does not answer, so its queue is left out (%s)", error.reason)
        queue = {}
    return {
        folder: _status(study, artifact, queue.get(artifact.fingerprint))
        for folder, artifact in study.artifacts.items()
    }


def expects_gpu(study: Study, status: dict[str, Status]) -> bool:
    """Whether the runs train on a GPU, by the best evidence so far."""
    if study.config.device != "auto":
        return study.config.device == "cuda"
    if started := [p for folder in study.runs if (p := status[folder].progress) and p.step]:
        return any("cuda" in progress.seconds for progress in started)
    return has_used_slurm(study.results) or count_gpus() > 0


@dataclass(frozen=True)
class Outlook:
    """What runs are likely to cost, at the pace of those so far."""

    study: Study
    status: dict[str, Status]
    gpu: bool
    speeds: Speeds
    _costs: dict[str, RunCost] = field(default_factory=dict)

    @classmethod
    def of(cls, study: Study, status: dict[str, Status], gpu: bool, cores: float) -> Self:
        return cls(study, status, gpu, likely_speeds(study.config.precision, cores))

    def cost(self, run: Run) -> RunCost:
        if run.folder not in self._costs:
            self._costs[run.folder] = RunCost.likely(self.study, run, self.speeds)
        return self._costs[run.folder]

    def seconds_left(self, run: Run) -> float:
        share_left = 1 - self.status[run.folder].fraction_done
        return self.cost(run).seconds(self.gpu) * share_left * self._correction

    def remaining(self, runs: Collection[Run]) -> str:
        """What these unfinished runs still need, if none stops early."""
        hours = sum(map(self.seconds_left, runs)) / 3600
        unit = "GPU-hours" if self.gpu else "hours on CPUs"
        disk = filesize.decimal(sum(self.cost(run).disk_bytes for run in runs))
        is_guessed = any(self.cost(run).is_guessed for run in runs)
        guess = ", as a rough guess until the data is tokenized" if is_guessed else ""
        return f"about {hours:,.2f} {unit} and {disk} of disk{guess}"

    @cached_property
    def _correction(self) -> float:
        """The ratio of measured to calculated time."""
        measured = calculated = 0.0
        for folder, run in self.study.runs.items():
            if (progress := self.status[folder].progress) and progress.step:
                measured += sum(progress.seconds.values())
                calculated += self.cost(run).seconds(self.gpu) * progress.fraction_done
        return measured / calculated if calculated else 1


def _status(study: Study, artifact: Artifact, job: QueuedJob | None) -> Status:
    folder = study.folder(artifact)
    progress = Progress.read(folder)
    if study.has(artifact) or (folder / FINISHED).exists():
        return Status("finished", progress)
    if job:
        return Status("queued" if job.state == "PENDING" else "running", progress)
    if not (job_log := JobLog.read(folder / LOG)):
        return Status("to do", progress)
    if job_log.is_running_without_slurm:
        return Status("running", progress)
    return Status("failed", progress, job_log.error or KILLED)
