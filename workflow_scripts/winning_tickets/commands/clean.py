"""`winning-tickets clean`"""

from contextlib import ExitStack
from typing import Annotated

from rich import filesize
from typer import Option

from winning_tickets.commands.options import ConfigFiles, Overrides, study_of
from winning_tickets.errors import exit_on_user_error
from winning_tickets.files.locks import holding_results
from winning_tickets.jobs.leftovers import deletable, refuse_while_jobs_run
from winning_tickets.jobs.overwrites import refuse_foreign_results


def clean(
    configfile: ConfigFiles = None,
    config: Overrides = None,
    weights: Annotated[
        bool, Option("--weights", help="Also the weights that no other run needs.")
    ] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Delete what is listed.")] = False,
) -> None:
    """List what the config no longer needs, and delete it if told to."""
    from winning_tickets.analysis.judging import possible_answers

    with exit_on_user_error(), ExitStack() as lock:
        study = study_of(configfile, config)
        refuse_foreign_results(study.results)
        if yes and study.results.exists():
            lock.enter_context(holding_results(study.results))
            refuse_while_jobs_run(study)
        found = deletable(study, possible_answers if weights else None)
        total = filesize.decimal(sum(leftover.size for leftover in found))
        for leftover in found:
            print(f"{filesize.decimal(leftover.size):>10}  {leftover.path}")
            if yes:
                leftover.delete(study.results)
    if not found:
        print("Nothing to delete.")
    else:
        print(f"Freed {total}." if yes else f"Nothing was deleted. Add --yes to free {total}.")
