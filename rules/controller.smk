# What happens before the first job, after each job, and after the last.

import atexit

from winning_tickets.internals.snakemake_api import replace_slurm_executor
from winning_tickets.jobs.controller import Controller
from winning_tickets.cluster.executor import SlurmExecutor
from winning_tickets.jobs.forecast import DryRun, dry_run_text

controller = Controller(launch)

if process.is_controller:
    with exit_on_user_error():
        controller.check_study()
    replace_slurm_executor(SlurmExecutor)
    process.after_each_job(controller.print_new_warnings)
    process.word_progress(lambda *jobs: controller.progress(process.planned_folders, *jobs))
    process.on_failed_job(controller.report_failure)


onstart:
    if not process.reruns_by_time_alone:
        sys.exit(
            "Other rerun triggers would repeat finished work. Leave out --workflow-profile "
            "and --rerun-triggers, or pass `--rerun-triggers mtime`."
        )
    with exit_on_user_error():
        controller.start(process.on_cluster)
    process.limit_resources(controller.launch.limits)
    # Jobs get the config from the controller. If they read the file again, they would fail when
    # it has been moved or is half edited by the time they start.
    process.keep_config_from_jobs()


# Snakemake skips onsuccess when there is nothing to do, but the results must be printed then too.
@atexit.register
def end():
    if process.is_controller and process.runs_jobs:
        controller.end()
    elif process.is_controller and process.is_dry_run:
        planned = DryRun(
            process.planned_folders, process.planned_jobs, process.cores, process.cluster_jobs
        )
        sys.stdout.write(f"\n{dry_run_text(study, planned)}\n")
