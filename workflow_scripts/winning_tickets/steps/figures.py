"""Draw the figures."""

from winning_tickets.jobs.launch import Launch
from winning_tickets.report.accuracy_vs_sparsity import accuracy_vs_sparsity
from winning_tickets.report.runs import runs_table
from winning_tickets.report.style import figure_style, save_figure


def main(launch: Launch) -> None:
    study = launch.study
    with figure_style():
        figure = accuracy_vs_sparsity(runs_table(study), study.config.margin)
        save_figure(figure, study.results / "figures" / "accuracy_vs_sparsity")
