"""Snakemake's SLURM executor, made to outlast outages, submit limits and preemption.

Only methods of Snakemake's interface for executors are overridden.
"""

import os
import re
import time
from collections import deque
from collections.abc import AsyncIterator
from pathlib import Path
from threading import Lock
from typing import Any

from snakemake_executor_plugin_slurm import Executor
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

from winning_tickets.cluster import slurm
from winning_tickets.cluster.slurm import OUTAGE, NoAnswerError, QueuedJob
from winning_tickets.internals import snakemake_api

# SLURM's names for such limits: QOSMaxSubmitJobPerUserLimit, AssocGrpSubmitJobsLimit and so on.
_SUBMIT_LIMIT = re.compile("(Max|Grp)SubmitJob")
# The plugin waits for SLURM to requeue a job in these states. None means that SLURM forgot the job.
_ABANDONED_STATES = ("PREEMPTED", "NODE_FAIL", None)


class SlurmExecutor(Executor):  # type: ignore[misc]
    def __init__(self, workflow: Any, logger: Any) -> None:
        # Inside a job, the plugin deletes every SLURM_ variable.
        self._slurm_conf = os.environ.get("SLURM_CONF")
        self._own_job_id = os.environ.get("SLURM_JOB_ID")
        self._started = time.time()
        self._known_ids: set[str] = set()
        self._unfinished_ids: set[str] = set()
        self._abandoned_ids: set[str] = set()
        # Jobs that sbatch refused for now.
        self._held_back: deque[Any] = deque()
        # Jobs for which sbatch got no answer, which SLURM may have accepted all the same.
        self._in_doubt: deque[Any] = deque()
        self._missed_once: set[Any] = set()
        self._warnings: set[str] = set()
        self._submitting, self._is_cancelled = Lock(), False
        super().__init__(workflow, logger)

    def __post_init__(self) -> None:
        if self._slurm_conf:
            os.environ["SLURM_CONF"] = self._slurm_conf
        # Gives --all to the plugin's own squeue, which would miss jobs in hidden partitions.
        os.environ["SQUEUE_ALL"] = "1"
        super().__post_init__()

    def run_job(self, job: Any) -> None:
        with self._submitting:
            if not self._is_cancelled:
                super().run_job(job)

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        """Cancel by name, since `active_jobs` lacks those in doubt, and all during a poll."""
        self._is_cancelled, name = True, snakemake_api.slurm_job_name(self)
        by_hand = f"`scancel --name={name}` stops them"
        meanwhile = f"Another Ctrl-C leaves the jobs running, until {by_hand}."
        try:
            with self._submitting:
                slurm.patiently(lambda: slurm.cancel_jobs_named(name), meanwhile)
        except (KeyboardInterrupt, NoAnswerError):
            self.logger.warning(f"The jobs could not be cancelled. {by_hand}.")

    def report_job_submission(self, job_info: SubmittedJobInfo) -> None:
        self._known_ids.add(job_info.external_jobid)
        self._unfinished_ids.add(job_info.external_jobid)
        super().report_job_submission(job_info)

    def report_job_success(self, job_info: SubmittedJobInfo) -> None:
        self._unfinished_ids.discard(job_info.external_jobid)
        super().report_job_success(job_info)

    def report_job_error(self, job_info: SubmittedJobInfo, msg: str = "", **more: Any) -> None:
        failure = snakemake_api.SUBMISSION_FAILURE.match(msg or "")
        reason = failure["reason"] if failure else ""
        if OUTAGE.search(reason):
            self._in_doubt.append(job_info.job)
            self._warn_once(f"SLURM did not answer for a job, which is tried again:\n{reason}")
        elif failure and self._may_be_accepted_later(reason):
            self._held_back.append(job_info.job)
            self._warn_once(f"SLURM refused a job, which is tried again as others end:\n{reason}")
        else:
            self._unfinished_ids.discard(job_info.external_jobid)
            super().report_job_error(job_info, msg, **more)

    async def check_active_jobs(
        self, active_jobs: list[SubmittedJobInfo]
    ) -> AsyncIterator[SubmittedJobInfo]:
        has_work = active_jobs or self._in_doubt or self._held_back
        if (queue := self._queue() if has_work else {}) is not None:
            # The plugin yields no job when its own query fails, so only its reports count.
            async for _ in super().check_active_jobs(active_jobs):
                pass
            self._settle_abandoned(self._unfinished(active_jobs), queue)
            self._settle_doubts(queue)
            self._submit_held_back()
        for job in self._unfinished(active_jobs):
            yield job

    def _unfinished(self, jobs: list[SubmittedJobInfo]) -> list[SubmittedJobInfo]:
        return [job for job in jobs if job.external_jobid in self._unfinished_ids]

    def _queue(self) -> dict[str, QueuedJob] | None:
        try:
            return slurm.jobs_named(snakemake_api.slurm_job_name(self))
        except NoAnswerError as error:
            self._warn_once(f"SLURM does not answer ({error.reason}). The study waits for it.")
            return None

    def _may_be_accepted_later(self, refusal: str) -> bool:
        """Whether a job's end could lift the refusal. Sites word their submit limits freely."""
        if self._unfinished_ids or self._in_doubt:
            return True
        try:
            is_limit = _SUBMIT_LIMIT.search(refusal)
            return bool(is_limit and slurm.unfinished_job_ids() - {self._own_job_id})
        except NoAnswerError:
            return True

    def _submit_held_back(self) -> None:
        """Submit jobs until one fails, which `report_job_error` then puts aside again."""
        while self._held_back:
            submitted = len(self._known_ids)
            self.run_job(self._held_back.popleft())
            if len(self._known_ids) == submitted:
                return

    def _settle_doubts(self, queue: dict[str, QueuedJob]) -> None:
        """Take over the jobs that SLURM did accept, and submit the others again.

        A job must be missing in two polls, since SLURM may still be working off its requests.
        """
        unknown = {job.comment: job.id for job in queue.values() if job.id not in self._known_ids}
        for job in [*self._in_doubt, *self._held_back]:
            if job_id := unknown.pop(snakemake_api.slurm_comment(job), None):
                (self._in_doubt if job in self._in_doubt else self._held_back).remove(job)
                self.report_job_submission(snakemake_api.as_submitted(self, job, job_id))
        for job in [job for job in list(self._in_doubt) if job in self._missed_once]:
            self._in_doubt.remove(job)
            if self._has_written_outputs(job):
                self.report_job_success(SubmittedJobInfo(job))
            else:
                self._held_back.append(job)
        self._missed_once = set(self._in_doubt)

    def _settle_abandoned(self, jobs: list[SubmittedJobInfo], queue: dict[str, QueuedJob]) -> None:
        """End the jobs that SLURM will not run again. It forgets ended ones within minutes.

        A job must look abandoned in two polls in a row, since SLURM may be about to requeue it.
        """
        states = {job.id: job.state for job in queue.values()}
        ids = {job.external_jobid for job in jobs}
        abandoned = {job_id for job_id in ids if states.get(job_id) in _ABANDONED_STATES}
        ended, self._abandoned_ids = abandoned & self._abandoned_ids, abandoned
        for job in (job for job in jobs if job.external_jobid in ended):
            if self._has_written_outputs(job.job):
                self.report_job_success(job)
            else:
                state = states.get(job_id := job.external_jobid, "no longer known to SLURM")
                self.report_job_error(job, f"SLURM job {job_id} is {state}, and was not requeued. ")

    def _has_written_outputs(self, job: Any) -> bool:
        """A job writes them last. One that is forced to run again starts with older ones."""
        paths = list(map(Path, job.output))
        return bool(paths) and all(p.exists() and p.stat().st_mtime > self._started for p in paths)

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.add(warning)
            self.logger.warning(warning)
