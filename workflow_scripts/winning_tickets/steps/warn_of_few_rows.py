"""Say, as soon as the rows are split, if they are too few for a verdict."""

import logging

from winning_tickets.jobs.launch import Launch
from winning_tickets.study.sample_size import too_few_rows

log = logging.getLogger(__name__)


def main(launch: Launch) -> None:
    for warning in too_few_rows(launch.study):
        log.warning("%s", warning)
