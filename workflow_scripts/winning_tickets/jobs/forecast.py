"""What a start says of the work ahead: in a dry run, and after each job."""

import math
import time
from collections.abc import Collection
from typing import NamedTuple

from winning_tickets.artifacts.analyses import Inference, Interpolation
from winning_tickets.artifacts.run import Run
from winning_tickets.devices.workstation import count_gpus
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.needs import need_of
from winning_tickets.jobs.status import Outlook, expects_gpu, statuses
from winning_tickets.jobs.waiting import likely_wait
from winning_tickets.plan.study import Study
from winning_tickets.training.progress import duration

# Jobs run side by side, so the first one to end gives too slow a pace.
_JOBS_TO_TIME = 2
_NO_RUN = "No run has to be trained."


class DryRun(NamedTuple):
    # The folders of the jobs that Snakemake would start, and the number of all its jobs.
    folders: Collection[str]
    jobs: int
    cores: int
    # How many jobs may be on the cluster at once. None if they run on this machine.
    cluster_jobs: int | None


def dry_run_text(study: Study, planned: DryRun) -> str:
    if not planned.jobs:
        return _NO_RUN
    named = {name: run for name, run in study.possible_runs.items() if name in planned.folders}
    all_runs = study.runs | named
    unfinished = {name: run for name, run in all_runs.items() if not study.has(run)}
    runs = [run for name, run in unfinished.items() if name in planned.folders]
    trials = [run for run in runs if run in study.awaited_rates]
    later = [run for run in unfinished.values() if run not in trials] if trials else []
    outlook = _outlook(study, planned)
    lines = [
        f"Runs to train: {len(runs):,} of the study's {len(all_runs):,}. If none stops early, "
        f"together they need {outlook.remaining(runs)}."
        if runs
        else _NO_RUN
    ]
    if trials:
        rest = "no other run has to be trained"
        if later:
            rest = (
                f"the study has {len(later):,} more to train, which need {outlook.remaining(later)}"
            )
        lines.append(
            "These choose the learning rate, and the other jobs are planned after them. If the "
            f"rate that leads so far wins, {rest}. Another winner needs all its own pruned runs."
        )
    return "\n".join([*lines, _wait_line(outlook, planned, later)])


def _outlook(study: Study, planned: DryRun) -> Outlook:
    status = statuses(study)
    if planned.cluster_jobs:
        return Outlook.of(study, status, study.config.device != "cpu", cores=math.inf)
    return Outlook.of(study, status, expects_gpu(study, status), planned.cores)


def _wait_line(outlook: Outlook, planned: DryRun, later: list[Run]) -> str:
    if planned.cluster_jobs:
        resources = {"jobs": planned.cluster_jobs}
        where = f"with up to {planned.cluster_jobs} jobs at once, plus their time in the queue"
    else:
        gpus = max(1, count_gpus())
        resources = {"cores": planned.cores, "gpus": gpus}
        where = f"on {planned.cores} core(s)" + (f" and {gpus} GPU(s)" if outlook.gpu else "")
    artifacts = [made for name, made in outlook.study.artifacts.items() if name in planned.folders]
    seconds = likely_wait(outlook, [*artifacts, *later], planned.jobs - len(artifacts), resources)
    return f"Time to wait for all jobs: {duration(seconds)} {where}."


class Forecast:
    """The time left is the calculated work that is left, at the pace of this start so far."""

    def __init__(self) -> None:
        self._started_at = time.monotonic()
        self._seconds: dict[str, float] = {}
        # Snakemake forgets the finished jobs when it plans again after a checkpoint.
        self._planned: set[str] = set()

    def line(self, launch: Launch, planned: Collection[str], done: int, total: int) -> str:
        study, line = launch.study, f"{done} of {total} jobs done"
        self._planned.update(planned)
        artifacts = [study.artifacts[name] for name in self._planned if name in study.artifacts]
        if study.awaited_rates:
            # Snakemake plans the other runs only once the learning rate is chosen.
            later = (run for name, run in study.runs.items() if name not in self._planned)
            artifacts += [run for run in later if not study.has(run)]
        costly = [one for one in artifacts if isinstance(one, Run | Inference | Interpolation)]
        finished = [artifact for artifact in costly if study.has(artifact)]
        if runs := [artifact for artifact in costly if isinstance(artifact, Run)]:
            line += f", {sum(isinstance(s, Run) for s in finished)} of {len(runs)} runs trained"
        if not finished:
            # Preparing the data says nothing of the pace of training.
            self._started_at = time.monotonic()
            return line
        for artifact in (artifact for artifact in costly if artifact.folder not in self._seconds):
            if seconds := need_of(study, artifact, launch.expects_gpu).seconds:
                self._seconds[artifact.folder] = seconds
        work, work_done = (
            sum(self._seconds.get(s.folder, 0) for s in of) for of in (costly, finished)
        )
        if len(finished) < _JOBS_TO_TIME or not 0 < work_done < work:
            return line
        left = (time.monotonic() - self._started_at) * (work - work_done) / work_done
        return f"{line}, {duration(left)} left"
