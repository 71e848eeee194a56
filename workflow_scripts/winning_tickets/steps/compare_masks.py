"""Write the tables and figures that show where masks prune, and how far they agree."""

from winning_tickets.jobs.launch import Launch
from winning_tickets.report.layers import layers_figure, layers_table
from winning_tickets.report.overlap import overlap_figure, overlap_table
from winning_tickets.report.publish import publish


def main(launch: Launch) -> None:
    study = launch.study
    publish(study.results, "layers", layers_table(study), layers_figure)
    if "overlap" in study.analyses.mask_reports:
        publish(study.results, "overlap", overlap_table(study), overlap_figure)
