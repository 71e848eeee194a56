"""Write the table and the figure that compare the cleanings' baselines."""

from winning_tickets.jobs.launch import Launch
from winning_tickets.report.cleanings import cleanings_figure, cleanings_table
from winning_tickets.report.publish import publish


def main(launch: Launch) -> None:
    publish(launch.study.results, "cleanings", cleanings_table(launch.study), cleanings_figure)
