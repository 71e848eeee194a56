"""What the workflow does before its first job, and says after its last."""

import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from winning_tickets.errors import UserError
from winning_tickets.jobs.ending import partial_text, results_text
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.locks import holding_results
from winning_tickets.jobs.logs import KILLED, JobLog
from winning_tickets.jobs.overwrites import refuse_overwriting_sources
from winning_tickets.jobs.site import load_site
from winning_tickets.jobs.slurm import queued_jobs
from winning_tickets.jobs.workstation import count_gpus, memory_mb
from winning_tickets.study.exhibits import PARTIAL
from winning_tickets.study.fingerprint import LOG
from winning_tickets.study.obstacles import refuse_obstacles
from winning_tickets.study.plan import Study
from winning_tickets.study.sources import remember_sources
from winning_tickets.study.stages import Pretrained
from winning_tickets.study.warnings import study_warnings

# Outside the results, so that the check can report on a node that does not see them.
CHECK_LOG = Path(".snakemake/check.log")
_MOST_FAILURES_SHOWN = 5
_PARTIAL_HINT = "To draw the runs that have finished, start with `--config partial=true`."


class Controller:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self._started_at = float("inf")
        self._warned: set[str] = set()
        self._lock = ExitStack()

    @classmethod
    def from_config(cls, files: Sequence[Path], overrides: Mapping[str, Any]) -> "Controller":
        study = Study.load(files, overrides)
        refuse_overwriting_sources(study)
        study.check_hub_models()
        for stage in study.stages.values():
            # Each is read now, since within a rule a damaged one would get a traceback.
            summary = study.summary(stage) if study.marker(stage).exists() else {}
            if isinstance(stage, Pretrained):
                refuse_obstacles(study, stage, summary)
        controller = cls(Launch(study, load_site()))
        if all(study.marker(run).exists() for run in study.runs.values()):
            # They stand in what the start prints last.
            controller._warned.update(study_warnings(study))
        controller.print_new_warnings()
        return controller

    @property
    def partial_log(self) -> Path:
        """Apart from the others, in which a start that runs beside this one looks for failures."""
        return self.launch.study.results / PARTIAL / LOG

    def start(self, on_cluster: bool) -> None:
        study = self.launch.study
        # Another start may be at work beside a partial one.
        if not study.config.partial:
            self._lock.enter_context(holding_results(study.results))
            if on_cluster:
                _refuse_beside_earlier_jobs(study)
            remember_sources(study.results, study.sources)
        limits = {} if on_cluster else {"gpu": count_gpus(), "mem_mb": memory_mb()}
        self.launch = replace(self.launch, on_cluster=on_cluster, limits=limits)
        self.launch.export()
        # File times are coarser than the clock.
        self._started_at = time.time() - 1

    def print_new_warnings(self) -> None:
        """From here and not from a job, whose output a cluster keeps in a file."""
        if not self.launch.study.config.partial:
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
            finished = [study.marker(run).exists() for run in study.runs.values()]
            if any(finished) and not study.config.partial:
                print(f"\n{_PARTIAL_HINT}", file=sys.stderr)
        elif study.config.partial:
            print(partial_text(study) if self._new_log(self.partial_log) else "", end="")
        else:
            print(results_text(study), end="")

    def _failures(self) -> list[str]:
        study = self.launch.study
        # Each log, with the cause to give if it names none. A cluster's job may still be at work.
        logs: dict[Path, str | None] = {self.partial_log: None}
        if not study.config.partial:
            logs = {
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
