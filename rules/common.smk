# The study, the hooks round it, and the helpers that rules share.

import atexit
import re
import shlex
import sys

from snakemake_interface_logger_plugins.common import LogEvent

from winning_tickets.errors import exit_on_user_error
from winning_tickets.jobs import executor, requests
from winning_tickets.jobs.controller import CHECK_LOG, Controller
from winning_tickets.jobs.costs import check_threads, cleaning_threads, job_cost
from winning_tickets.jobs.launch import Launch
from winning_tickets.study.sources import DEMO
from winning_tickets.study.stages import CARD_FILES, TOKEN_CARD, VIEW_FILES

with exit_on_user_error():
    if workflow.is_main_process:
        controller = Controller.from_config(workflow.configfiles, workflow.config_settings.config)
        executor.use_for_slurm()
    else:
        controller = Controller(Launch.inherited())


def warn_after_each_job(record):
    if getattr(record, "event", None) == LogEvent.JOB_FINISHED:
        controller.print_new_warnings()
    return True


if workflow.is_main_process:
    logger.addFilter(warn_after_each_job)

# Even when it is quiet, Snakemake says several lines of each job beside its count of steps.
CHATTER = re.compile(r"Select jobs|Execute \d+ jobs|Touching output|Finished jobid|Rules claiming")
if "RULES" in {quietness.name for quietness in workflow.output_settings.quiet or ()}:
    logger.addFilter(lambda record: not CHATTER.match(str(record.msg)))

study = controller.launch.study
RESULTS = study.results
STEP = f"{shlex.quote(sys.executable)} -P -m winning_tickets.steps"
# A priority above every run's, so that a fault in the data or a model shows at the start.
BEFORE_TRAINING = len(study.runs)


onstart:
    if {trigger.name for trigger in workflow.rerun_triggers} != {"MTIME"}:
        sys.exit(
            "Other rerun triggers would repeat finished work. Leave out --workflow-profile "
            "and --rerun-triggers, or pass `--rerun-triggers mtime`."
        )
    with exit_on_user_error():
        controller.start(on_cluster=workflow.non_local_exec)
    for name, amount in controller.launch.limits.items():
        if name not in workflow.global_resources:
            workflow.register_resource(name, amount)
    # Jobs get the config from the controller. Left in their command, a file that is moved or
    # half edited by the time they start would make them fail.
    workflow.config_settings.configfiles = []
    workflow.config_settings.config_args = []


# Not onsuccess, which is skipped when there is nothing to do.
@atexit.register
def end():
    if workflow.is_main_process and workflow.executor_plugin and not workflow.dryrun:
        controller.end()


def stage(wildcards):
    return study.stages[wildcards.folder]


def cost(wildcards):
    return job_cost(study, stage(wildcards))


def is_new(stage):
    return not study.marker(stage).exists()


def markers(stages):
    return [study.marker(stage) for stage in stages]


def made_from(inputs_of):
    """A costly rule's inputs. They are ancient: fingerprints decide what is stale, not times."""

    def inputs(wildcards):
        paths = markers(inputs_of(stage(wildcards)))
        # Else a finished run would wait for a GPU again because a deleted input is made again.
        is_finished = not is_new(stage(wildcards))
        return [ancient(path) for path in paths if not is_finished or path.exists()]

    return inputs


def stamped(name):
    """Outputs that make a fixed-path rule run again when the config changes, or changes back."""
    return [directory(study.stamp(name).parent), touch(study.stamp(name))]


def resources_from(place, amounts):
    """As functions, since only `onstart` learns whether the jobs go to a cluster."""

    def resource(name):
        return lambda w, attempt: (place(controller.launch) | amounts(w, attempt))[name]

    return {name: resource(name) for name in [*place(controller.launch), "runtime", "mem_mb"]}
