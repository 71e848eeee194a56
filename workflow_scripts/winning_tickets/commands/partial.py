"""`winning-tickets partial`"""

from winning_tickets.commands.options import ConfigFiles, Overrides, study_of
from winning_tickets.errors import exit_on_user_error
from winning_tickets.jobs.overwrites import refuse_overwriting


def partial(configfile: ConfigFiles = None, config: Overrides = None) -> None:
    """Draw the runs that have finished so far, into results/partial. Trains nothing."""
    from winning_tickets.report.partial import publish_partial

    with exit_on_user_error():
        study = study_of(configfile, config)
        refuse_overwriting(study)
        print(publish_partial(study), end="")
