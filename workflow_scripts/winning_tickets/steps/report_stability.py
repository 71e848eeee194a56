"""Write the table and the figure of how much the seed matters."""

from winning_tickets.errors import UserError
from winning_tickets.jobs.launch import Launch
from winning_tickets.report.publish import publish
from winning_tickets.report.stability import stability_figure, stability_table


def main(launch: Launch) -> None:
    study = launch.study
    if obstacle := study.analyses.obstacle("stability"):
        raise UserError(obstacle)
    publish(study.results, "stability", stability_table(study), stability_figure)
