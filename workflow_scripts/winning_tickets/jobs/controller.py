"""What the workflow does before its first job, and says after its last."""

import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from winning_tickets.devices.workstation import count_gpus, memory_mb
from winning_tickets.errors import UserError
from winning_tickets.jobs.ending import results_text
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.locks import holding_results
from winning_tickets.jobs.logs import KILLED, JobLog
from winning_tickets.jobs.slurm import queued_jobs
from winning_tickets.stages.fingerprint import LOG
from winning_tickets.stages.inputs import Pretrained
from winning_tickets.study.plan import Study
from winning_tickets.study.sources import remember_sources
from winning_tickets.study.warnings import study_warnings

# Outside the results, so that the check can report on a node that does not see them.
CHECK_LOG = Path(".snakemake/check.log")
_MOST_FAILURES_SHOWN = 5
_PARTIAL_HINT = "To draw the runs that have finished, run `winning-tickets partial`."


class Controller:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self._started_at = float("inf")
        self._warned: set[str] = set()
        self._lock = ExitStack()

    def check_study(self) -> None:
        """Refuse or warn before any rule is declared, where an error needs no traceback."""
        study = self.launch.study
        study.check_hub_models()
        for stage in study.stages.values():
            # Reading a summary shows whether it is damaged.
            summary = study.summary(stage) if study.marker(stage).exists() else {}
            if isinstance(stage, Pretrained):
                study.check_model_suits_methods(stage, summary)
        if all(study.marker(run).exists() for run in study.runs.values()):
            # With nothing to train, the warnings are printed once, beside the answer.
            self._warned.update(study_warnings(study))
        self.print_new_warnings()

    def start(self, on_cluster: bool) -> None:
        study = self.launch.study
        self._lock.enter_context(holding_results(study.results))
        if on_cluster:
            _refuse_beside_earlier_jobs(study)
        remember_sources(study.results, study.sources)
        limits = {} if on_cluster else {"gpu": count_gpus(), "mem_mb": memory_mb()}
        self.launch = replace(self.launch, on_cluster=on_cluster, limits=limits)
        self.launch.export()
        # A second earlier, since file times are coarser than the clock.
        self._started_at = time.time() - 1

    def print_new_warnings(self) -> None:
        """The controller prints them, since a cluster job's output goes to a file."""
        for warning in study_warnings(self.launch.study):
            if warning not in self._warned:
                self._warned.add(warning)
                print(warning, file=sys.stderr, flush=True)

    def end(self) -> None:
        """The results stay locked until the answer is read from them."""
        with self._lock:
            self._print_outcome()

    def _print_outcome(self) -> None:
        """The causes of this start's failures, or else the results if they are all there."""
        study = self.launch.study
        if check := self._new_log(CHECK_LOG):
            print(f"\n{check.text}", end="")
        elif failures := self._failures():
            print(*failures[:_MOST_FAILURES_SHOWN], sep="\n", file=sys.stderr)
            if len(failures) > _MOST_FAILURES_SHOWN:
                print(f"\n{len(failures)} failed: see `winning-tickets status`.", file=sys.stderr)
            if any(study.marker(run).exists() for run in study.runs.values()):
                print(f"\n{_PARTIAL_HINT}", file=sys.stderr)
        else:
            print(results_text(study), end="")

    def _failures(self) -> list[str]:
        study = self.launch.study
        # Each log, with the cause to give if it names none. A cluster's job may still be at work.
        logs: dict[Path, str | None] = {
            study.folder(stage) / LOG: None if self.launch.on_cluster else KILLED
            for stage in study.stages.values()
            if not study.marker(stage).exists()
        }
        logs |= dict.fromkeys((study.results / "logs").glob("*.log"))
        return [
            f"\nFailed: {cause}\n   Log: {path}"
            for path, otherwise in logs.items()
            if (log := self._new_log(path)) and (cause := log.error or otherwise)
        ]

    def _new_log(self, path: Path) -> JobLog | None:
        log = JobLog.read(path)
        return log if log and log.written_at >= self._started_at else None


def _refuse_beside_earlier_jobs(study: Study) -> None:
    """A controller that is killed leaves its jobs running. A new one would submit them again."""
    queued = queued_jobs(study.results, must_answer=True)
    jobs = [
        queued[stage.fingerprint].id
        for stage in study.stages.values()
        if stage.fingerprint in queued
    ]
    if jobs:
        raise UserError(
            f"{len(jobs)} job(s) of an earlier start are still queued or running. Start again when "
            f"they have ended, or stop them now with `scancel {' '.join(jobs)}`: "
            "they save their state, and go on from it."
        )
