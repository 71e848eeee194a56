"""Write the table and the figure that compare the cleanings' baselines."""

from winning_tickets.files import write_bytes
from winning_tickets.jobs.launch import Launch
from winning_tickets.report.cleanings import cleanings_figure, cleanings_table
from winning_tickets.report.style import figure_style, save_figure


def main(launch: Launch) -> None:
    results, table = launch.study.results, cleanings_table(launch.study)
    write_bytes(results / "tables/cleanings.csv", table.to_csv(index=False).encode())
    with figure_style():
        save_figure(cleanings_figure(table), results / "figures/cleanings")
