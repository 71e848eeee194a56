"""Write the tables and figures of the ensemble, and of its members' diversity."""

from winning_tickets.errors import UserError
from winning_tickets.jobs.launch import Launch
from winning_tickets.report.ensemble import (
    diversity_figure,
    diversity_table,
    ensemble_figure,
    ensemble_table,
)
from winning_tickets.report.publish import publish


def main(launch: Launch) -> None:
    study = launch.study
    if obstacle := study.analyses.obstacle("ensemble"):
        raise UserError(obstacle)
    publish(study.results, "ensemble", ensemble_table(study), ensemble_figure)
    publish(study.results, "diversity", diversity_table(study), diversity_figure)
