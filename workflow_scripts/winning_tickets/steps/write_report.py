"""Write the report."""

from winning_tickets.jobs.launch import Launch
from winning_tickets.report.page import write_page
from winning_tickets.report.tables import Tables
from winning_tickets.study.exhibits import exhibits_of, wanted_parts


def main(launch: Launch) -> None:
    study = launch.study
    write_page(Tables(study), exhibits_of(study, *wanted_parts(study)), study.results)
