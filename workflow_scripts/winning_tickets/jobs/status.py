"""The state of each run, read from its folder and the queue. Takes no lock and writes nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rich import filesize

from winning_tickets.devices.workstation import count_gpus
from winning_tickets.jobs.costs import RunCost
from winning_tickets.jobs.launch import has_used_slurm
from winning_tickets.jobs.logs import KILLED, JobLog
from winning_tickets.jobs.progress import Progress
from winning_tickets.jobs.slurm import QueuedJob, queued_jobs
from winning_tickets.stages.fingerprint import FINISHED, LOG, Stage
from winning_tickets.stages.run import Run
from winning_tickets.study.plan import Study

State = Literal["finished", "running", "queued", "failed", "to do"]


@dataclass(frozen=True)
class Status:
    state: State
    progress: Progress | None
    error: str | None = None

    @property
    def fraction_done(self) -> float:
        return self.progress.fraction_done if self.progress else 0.0


@dataclass(frozen=True)
class RemainingCost:
    """What the unfinished runs still need, if none stops early."""

    seconds: float
    disk_bytes: int
    gpu: bool
    # Whether the data of some run is not tokenized yet, so that its cost is a rough guess.
    is_guessed: bool

    def __str__(self) -> str:
        hours = f"{self.seconds / 3600:,.2f} {'GPU-hours' if self.gpu else 'hours on CPUs'}"
        text = f"about {hours} and {filesize.decimal(self.disk_bytes)} of disk"
        return text + (", as a rough guess until the data is tokenized" if self.is_guessed else "")


def statuses(study: Study) -> dict[str, Status]:
    """The status of every stage, keyed by its folder."""
    queue = queued_jobs(study.results) if has_used_slurm(study.results) else {}
    return {
        folder: _status(study, stage, queue.get(stage.fingerprint))
        for folder, stage in study.stages.items()
    }


def expects_gpu(study: Study, status: dict[str, Status]) -> bool:
    """Whether the runs train on a GPU, by the best evidence so far."""
    if study.config.device != "auto":
        return study.config.device == "cuda"
    if started := [p for folder in study.runs if (p := status[folder].progress) and p.step]:
        return any("cuda" in progress.seconds for progress in started)
    return has_used_slurm(study.results) or count_gpus() > 0


def remaining_cost(study: Study, status: dict[str, Status], runs: Iterable[Run]) -> RemainingCost:
    """Of these unfinished runs."""
    gpu = expects_gpu(study, status)
    # The estimate is scaled by the ratio of measured to calculated time in the runs so far.
    measured = calculated = 0.0
    for folder, run in study.runs.items():
        progress = status[folder].progress
        if progress and progress.step and (cost := RunCost.of(study, run)):
            measured += sum(progress.seconds.values())
            calculated += cost.seconds(gpu) * progress.fraction_done
    known = {run: RunCost.of(study, run) for run in runs}
    costs = [cost or RunCost.guessed(study, run) for run, cost in known.items()]
    seconds = sum(c.seconds(gpu) * (1 - status[c.run.folder].fraction_done) for c in costs)
    correction = measured / calculated if calculated else 1
    disk_bytes = sum(cost.disk_bytes for cost in costs)
    return RemainingCost(seconds * correction, disk_bytes, gpu, not all(known.values()))


def _status(study: Study, stage: Stage, job: QueuedJob | None) -> Status:
    folder = study.folder(stage)
    progress = Progress.read(folder)
    if study.marker(stage).exists() or (folder / FINISHED).exists():
        return Status("finished", progress)
    if job:
        return Status("queued" if job.state == "PENDING" else "running", progress)
    if not (log := JobLog.read(folder / LOG)):
        return Status("to do", progress)
    if log.is_running_without_slurm:
        return Status("running", progress)
    return Status("failed", progress, log.error or KILLED)
