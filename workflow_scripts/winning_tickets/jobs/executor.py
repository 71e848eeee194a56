"""Snakemake's SLURM executor, with fixes for submit limits, preemption and SLURM_CONF.

Only methods of Snakemake's interface for executors are overridden.
"""

import os
import re
from collections import deque
from collections.abc import AsyncIterator
from typing import Any

from snakemake_executor_plugin_slurm import Executor
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

from winning_tickets.errors import UserError
from winning_tickets.internals.snakemake_api import SBATCH_REFUSAL, slurm_job_name
from winning_tickets.jobs.slurm import job_states, unfinished_job_ids

# SLURM's names for such limits: QOSMaxSubmitJobPerUserLimit, AssocGrpSubmitJobsLimit and so on.
_SUBMIT_LIMIT = re.compile("(Max|Grp)SubmitJob")
# The plugin waits for SLURM to requeue a job in these states. None means that SLURM forgot the job.
_ABANDONED_STATES = ("PREEMPTED", "NODE_FAIL", None)


class SlurmExecutor(Executor):  # type: ignore[misc]
    def __init__(self, workflow: Any, logger: Any) -> None:
        # Inside a job, the plugin deletes every SLURM_ variable.
        self._slurm_conf = os.environ.get("SLURM_CONF")
        self._own_job_id = os.environ.get("SLURM_JOB_ID")
        self._submitted_ids: set[str] = set()
        self._held_back: deque[Any] = deque()
        self._refusals_shown: set[str] = set()
        self._abandoned_ids: set[str] = set()
        super().__init__(workflow, logger)

    def __post_init__(self) -> None:
        if self._slurm_conf:
            os.environ["SLURM_CONF"] = self._slurm_conf
        super().__post_init__()

    def report_job_submission(self, job_info: SubmittedJobInfo) -> None:
        self._submitted_ids.add(job_info.external_jobid)
        super().report_job_submission(job_info)

    def report_job_success(self, job_info: SubmittedJobInfo) -> None:
        self._submitted_ids.discard(job_info.external_jobid)
        super().report_job_success(job_info)

    def report_job_error(self, job_info: SubmittedJobInfo, msg: str = "", **more: Any) -> None:
        refusal = SBATCH_REFUSAL.match(msg or "")
        if refusal and self._may_be_accepted_later(refusal[1]):
            self._hold_back(job_info.job, refusal[1])
        else:
            self._submitted_ids.discard(job_info.external_jobid)
            super().report_job_error(job_info, msg, **more)

    async def check_active_jobs(
        self, active_jobs: list[SubmittedJobInfo]
    ) -> AsyncIterator[SubmittedJobInfo]:
        still_active = [job async for job in super().check_active_jobs(active_jobs)]
        for job in self._fail_abandoned(still_active):
            yield job
        self._submit_held_back()

    def _may_be_accepted_later(self, refusal: str) -> bool:
        """Whether a job's end could lift the refusal. Sites word their submit limits freely."""
        if self._submitted_ids:
            return True
        return bool(_SUBMIT_LIMIT.search(refusal) and unfinished_job_ids() - {self._own_job_id})

    def _hold_back(self, job: Any, refusal: str) -> None:
        self._held_back.append(job)
        if refusal not in self._refusals_shown:
            self._refusals_shown.add(refusal)
            self.logger.warning(
                f"SLURM refused a job, which is submitted again as other jobs end:\n{refusal}"
            )

    def _submit_held_back(self) -> None:
        """Submit jobs until SLURM refuses one, which `report_job_error` then holds back again."""
        while waiting := len(self._held_back):
            self.run_job(self._held_back.popleft())
            if len(self._held_back) >= waiting:
                return

    def _fail_abandoned(self, jobs: list[SubmittedJobInfo]) -> list[SubmittedJobInfo]:
        """Report abandoned jobs as failed, and return the others.

        A job must look abandoned in two polls in a row, since SLURM may be about to requeue it.
        """
        try:
            states = job_states(slurm_job_name(self)) if jobs else {}
        except UserError:
            return jobs
        ids = {job.external_jobid for job in jobs}
        abandoned = {job_id for job_id in ids if states.get(job_id) in _ABANDONED_STATES}
        failed, self._abandoned_ids = abandoned & self._abandoned_ids, abandoned
        for job in jobs:
            if (job_id := job.external_jobid) in failed:
                state = states.get(job_id, "no longer known to SLURM")
                self.report_job_error(job, f"SLURM job {job_id} is {state}, and was not requeued. ")
        return [job for job in jobs if job.external_jobid not in failed]
