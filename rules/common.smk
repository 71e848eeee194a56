# Loads the study, and defines the command that runs one of its steps.

import shlex
import sys

from winning_tickets.errors import exit_on_user_error
from winning_tickets.internals.snakemake_api import SnakemakeProcess
from winning_tickets.jobs.launch import Launch

process = SnakemakeProcess(workflow, logger)
process.hide_chatter_if_quiet()

with exit_on_user_error():
    if process.is_controller:
        launch = Launch.from_config(process.config_files, process.config_overrides)
    else:
        launch = Launch.inherited()

study = launch.study
RESULTS = study.results
STEP = f"{shlex.quote(sys.executable)} -P -m winning_tickets.steps"
