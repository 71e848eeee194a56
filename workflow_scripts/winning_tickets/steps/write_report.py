"""Write the report."""

from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.exhibits import exhibits_of, wanted_parts
from winning_tickets.report.page import write_page
from winning_tickets.report.tables import Tables


def main(launch: Launch) -> None:
    study = launch.study
    write_page(Tables(study), exhibits_of(study, *wanted_parts(study)), study.results)
