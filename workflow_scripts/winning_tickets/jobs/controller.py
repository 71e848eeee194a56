"""The work of the main Snakemake process before the first job and after the last."""

import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from winning_tickets.artifacts import upgrades
from winning_tickets.artifacts.artifact import LOG
from winning_tickets.artifacts.inputs import Pretrained
from winning_tickets.artifacts.run import OwnCriterion
from winning_tickets.cluster.slurm import patiently, queued_jobs, time_limits
from winning_tickets.devices.workstation import count_gpus, memory_mb
from winning_tickets.errors import UserError
from winning_tickets.files.locks import holding_results
from winning_tickets.jobs.ending import results_text
from winning_tickets.jobs.folders import restore_earlier_results
from winning_tickets.jobs.forecast import Forecast
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.logs import KILLED, JobLog
from winning_tickets.jobs.overwrites import claim_results
from winning_tickets.plan.model_checks import check_classes, check_model
from winning_tickets.plan.sources import remember_sources
from winning_tickets.plan.study import Study
from winning_tickets.plan.warnings import study_warnings
from winning_tickets.pruning.own_criteria import keep_version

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
        self._forecast = Forecast()

    def check_study(self) -> None:
        """Validate the study before any rule is declared, so that an error shows no traceback."""
        study = self.launch.study
        study.check_hub_models()
        for artifact in study.artifacts.values():
            # Every summary is read, so that a damaged one raises an error now.
            summary = study.summary(artifact) if study.has(artifact) else {}
            if isinstance(artifact, Pretrained):
                check_model(study, artifact, summary)
        for one in (one for one in study.datasets if one.has(one.splits)):
            one.check_settings_suit_classes(one.splits)
            for model in one.models.values():
                check_classes(one, model, one.task_in(one.splits))
        if all(study.has(run) for run in study.runs.values()):
            # With nothing to train, the warnings are printed only at the end, with the results.
            self._warned.update(study_warnings(study))
        if self._earlier_notice:
            print(self._earlier_notice, file=sys.stderr, flush=True)
        self.print_new_warnings()

    @property
    def _earlier_notice(self) -> str | None:
        study = self.launch.study
        is_earlier = any(one.keeps_earlier_defaults for one in study.datasets)
        return upgrades.notice(study.results) if is_earlier else None

    def start(self, on_cluster: bool) -> None:
        study = self.launch.study
        self._lock.enter_context(holding_results(study.results))
        claim_results(study.results)
        if on_cluster:
            _refuse_if_earlier_jobs_remain(study)
            self.launch = replace(self.launch, time_limits=patiently(time_limits))
        remember_sources(study.results, study.sources)
        upgrades.remember_findings(study.results)
        for criterion in study.criteria.values():
            if isinstance(criterion, OwnCriterion):
                keep_version(criterion, study.results)
        limits = {} if on_cluster else {"gpu": count_gpus(), "mem_mb": memory_mb()}
        self.launch = replace(self.launch, on_cluster=on_cluster, limits=limits)
        self.launch.export()
        # Backdated by a second, since file timestamps are coarser than the clock.
        self._started_at = time.time() - 1

    def plan_again(self) -> Study:
        """Follow the learning rates that have won since the study was planned."""
        if (study := self.launch.study).awaited_rates:
            self.launch = replace(self.launch, study=Study(study.config, study.sources))
        return self.launch.study

    def print_new_warnings(self) -> None:
        """The controller prints the warnings, since a cluster job's output goes to a file."""
        for warning in study_warnings(self.launch.study):
            if warning not in self._warned:
                self._warned.add(warning)
                print(warning, file=sys.stderr, flush=True)

    def progress(self, planned: set[str], done: int, total: int) -> str:
        return self._forecast.line(self.launch, planned, done, total)

    def report_failure(self, logs: list[Path]) -> bool:
        """Whether the job has left its cause, which is then printed once, when the start ends."""
        for path in logs:
            if (log := self._log_of_this_launch(path)) and log.error:
                line = f"A job has failed. The cause is printed at the end, and is in {path}"
                print(line, file=sys.stderr, flush=True)
                return True
        return False

    def end(self) -> None:
        """Print the outcome, and only then release the lock on the results that it is read from."""
        with self._lock:
            self.plan_again()
            self._print_outcome()
            restore_earlier_results(self.launch.study)
            if self._earlier_notice:
                upgrades.remember_findings(self.launch.study.results, told=True)

    def _print_outcome(self) -> None:
        """Print the log of `check` if it ran, or why jobs failed if any did, or the results."""
        study = self.launch.study
        if check := self._log_of_this_launch(CHECK_LOG):
            print(f"\n{check.text}", end="")
        elif failures := self._failures():
            print(*failures[:_MOST_FAILURES_SHOWN], sep="\n", file=sys.stderr)
            if len(failures) > _MOST_FAILURES_SHOWN:
                print("\nMore have failed: see `winning-tickets status`.", file=sys.stderr)
            if any(study.has(run) for run in study.runs.values()):
                print(f"\n{_PARTIAL_HINT}", file=sys.stderr)
        else:
            print(results_text(study), end="")

    def _failures(self) -> list[str]:
        study = self.launch.study
        # Maps each log to the cause to report if it holds no error. An unfinished local job must
        # have been killed, but a cluster job may still be running.
        logs: dict[Path, str | None] = {
            study.folder(artifact) / LOG: None if self.launch.on_cluster else KILLED
            for artifact in study.artifacts.values()
            if not study.has(artifact)
        }
        logs |= dict.fromkeys((study.results / "logs").glob("*.log"))
        causes: dict[str, list[Path]] = {}
        for path, default_cause in logs.items():
            if (log := self._log_of_this_launch(path)) and (cause := log.error or default_cause):
                causes.setdefault(cause, []).append(path)
        return [
            f"\nFailed: {cause}\n   Log: {first}"
            + (f", and {len(others)} more job(s) with this cause" if others else "")
            for cause, (first, *others) in causes.items()
        ]

    def _log_of_this_launch(self, path: Path) -> JobLog | None:
        log = JobLog.read(path)
        return log if log and log.written_at >= self._started_at else None


def _refuse_if_earlier_jobs_remain(study: Study) -> None:
    """A killed controller leaves its jobs running, and a new one would submit them again."""
    queued = patiently(lambda: queued_jobs(study.results))
    ours = {artifact.fingerprint for artifact in study.artifacts.values()}
    jobs = [job.id for fingerprint, job in queued.items() if fingerprint in ours]
    if jobs:
        raise UserError(
            f"{len(jobs)} job(s) of an earlier start are still queued or running. Start again when "
            f"they have ended, or stop them now with `scancel {' '.join(jobs)}`: "
            "they save their state, and go on from it."
        )
