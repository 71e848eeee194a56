"""Write the report."""

from winning_tickets.jobs.launch import Launch
from winning_tickets.report.exhibits import maker
from winning_tickets.report.page import write_page
from winning_tickets.study.exhibits import exhibits_of, wanted_parts


def main(launch: Launch) -> None:
    study = launch.study
    exhibits = exhibits_of(study, *wanted_parts(study))
    write_page(study, {e.name: maker(e).tabulate(study) for e in exhibits}, study.results)
