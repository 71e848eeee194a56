"""What we need of Snakemake beyond its documented rules, hooks and executor interface.

Snakemake is imported only where it is used, so that commands such as `status` start without it.
"""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# How the SLURM plugin reports that sbatch failed, or a command that prepares it, such as sinfo.
SUBMISSION_FAILURE = re.compile(
    r"(SLURM sbatch failed\. The error message was '|Job submission failed with exception: )"
    r"(?P<reason>.*?)('\.\n|\s*$)",
    re.DOTALL,
)
# Even when it is quiet, Snakemake logs these lines for each job, beside its count of jobs.
CHATTER = (
    "Select jobs",
    r"Execute \d+ jobs",
    "Touching output",
    "Finished jobid",
    "Rules claiming",
)
# What Snakemake adds when one of our steps has failed, whose own message the controller prints.
_FAILED_STEP = re.compile(
    r"RuleException:\s+CalledProcessError.* -m winning_tickets\.steps "
    r"|Exiting because a job execution failed"
    r"|WorkflowError:\s+At least one job did not complete",
    re.DOTALL,
)


def parse_overrides(overrides: list[str]) -> dict[str, Any]:
    """KEY=VALUE, read exactly as Snakemake reads its --config. Raises ValueError."""
    from snakemake.cli import parse_config

    return dict(parse_config(overrides))


def replace_slurm_executor(executor: type) -> None:
    """It takes the plugin's own name, so that profiles and `--slurm-*` flags still apply."""
    from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

    ExecutorPluginRegistry().get_plugin("slurm").executor = executor


def slurm_job_name(executor: Any) -> str:
    """The name that the SLURM plugin gives to all jobs of one start."""
    return str(executor.run_uuid)


def slurm_comment(job: Any) -> str:
    """The comment that the SLURM plugin gives to a job."""
    return "_wildcards_".join(filter(None, _rule_and_wildcards(job)))


def as_submitted(executor: Any, job: Any, slurm_id: str) -> Any:
    """The record that the SLURM plugin keeps of a job that it has submitted."""
    from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

    log = executor.slurm_logdir.joinpath(*_rule_and_wildcards(job), f"{slurm_id}.log")
    return SubmittedJobInfo(job, external_jobid=slurm_id, aux={"slurm_logfile": log})


def _rule_and_wildcards(job: Any) -> tuple[str, str]:
    from snakemake_executor_plugin_slurm.utils import get_job_wildcards

    return f"rule_{job.name}", get_job_wildcards(job)


@dataclass(frozen=True)
class SnakemakeProcess:
    """One Snakemake process, through the `workflow` and `logger` that a Snakefile is given."""

    workflow: Any
    logger: logging.Logger

    @property
    def is_controller(self) -> bool:
        """False in a cluster job, which reads the Snakefile again."""
        return bool(self.workflow.is_main_process)

    @property
    def runs_jobs(self) -> bool:
        """False for a dry run, and for options such as --report and --rulegraph."""
        return bool(self.workflow.executor_plugin) and not self.workflow.dryrun

    @property
    def is_dry_run(self) -> bool:
        return bool(self.workflow.executor_plugin and self.workflow.dryrun and self.workflow.dag)

    @property
    def planned_folders(self) -> set[str]:
        """The wildcard `folder` of each job that has to run, or that has run in this start."""
        jobs = self.workflow.dag.needrun_jobs(exclude_finished=False)
        return {job.wildcards_dict["folder"] for job in jobs if "folder" in job.wildcards_dict}

    @property
    def planned_jobs(self) -> int:
        return len(list(self.workflow.dag.needrun_jobs(exclude_finished=False)))

    @property
    def cores(self) -> int:
        """A dry run leaves a local --jobs where it is, which a real one takes for --cores."""
        settings = self.workflow.resource_settings
        return int(settings.cores if (settings.cores or 1) > 1 else settings.nodes or 1)

    @property
    def cluster_jobs(self) -> int | None:
        """--jobs, if jobs go to a cluster. In a dry run only its default resources show that."""
        settings = self.workflow.resource_settings
        jobs: int | None = None if settings.default_resources is None else settings.nodes
        return jobs

    @property
    def on_cluster(self) -> bool:
        return bool(self.workflow.non_local_exec)

    @property
    def config_files(self) -> list[Path]:
        return list(self.workflow.configfiles)

    @property
    def config_overrides(self) -> Mapping[str, Any]:
        return dict(self.workflow.config_settings.config)

    @property
    def reruns_by_time_alone(self) -> bool:
        return {trigger.name for trigger in self.workflow.rerun_triggers} == {"MTIME"}

    def limit_resources(self, limits: Mapping[str, int]) -> None:
        """Like --resources, for those that the user has not limited."""
        for name, amount in limits.items():
            if name not in self.workflow.global_resources:
                self.workflow.register_resource(name, amount)

    def keep_config_from_jobs(self) -> None:
        """Take --configfile and --config out of the command of cluster jobs."""
        self.workflow.config_settings.configfiles = []
        self.workflow.config_settings.config_args = []

    def after_each_job(self, action: Callable[[], None]) -> None:
        self._on("JOB_FINISHED", lambda _: action())

    def word_progress(self, line: Callable[[int, int], str]) -> None:
        """Replaces "3 of 9 steps done", since a step is the optimizer's. `line` gets 3 and 9."""
        from snakemake_interface_logger_plugins.common import LogEvent

        def reword(fields: dict[str, Any]) -> None:
            # Snakemake shows the message of this event as it is, unless progress is hidden.
            fields.update(msg=line(fields["done"], fields["total"]), event=LogEvent.RESOURCES_INFO)

        self._on("PROGRESS", reword)

    def on_failed_job(self, is_explained: Callable[[list[Path]], bool]) -> None:
        """`is_explained` gets the job's logs. If it says so, Snakemake's own report is left out."""
        self._on("JOB_ERROR", lambda fields: is_explained([Path(log) for log in fields["log"]]))
        self.logger.addFilter(lambda r: not (self.runs_jobs and _FAILED_STEP.match(str(r.msg))))

    def _on(self, event: str, hides: Callable[[dict[str, Any]], bool | None]) -> None:
        """`hides` gets the fields of each log record of this event."""
        from snakemake_interface_logger_plugins.common import LogEvent

        def shows(record: logging.LogRecord) -> bool:
            return getattr(record, "event", None) != LogEvent[event] or not hides(vars(record))

        # It goes first, since the filter that hides chatter drops some of these records.
        self.logger.filters.insert(0, shows)

    def hide_chatter_if_quiet(self) -> None:
        if "RULES" in {quietness.name for quietness in self.workflow.output_settings.quiet or ()}:
            self.logger.addFilter(lambda record: not re.match("|".join(CHATTER), str(record.msg)))
