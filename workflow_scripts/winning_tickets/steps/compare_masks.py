"""Write the tables and figures that show where masks prune, and how far they agree."""

from winning_tickets.files import write_bytes
from winning_tickets.jobs.launch import Launch
from winning_tickets.report.layers import layers_figure, layers_table
from winning_tickets.report.overlap import overlap_figure, overlap_table
from winning_tickets.report.style import figure_style, save_figure

_REPORTS = {"layers": (layers_table, layers_figure), "overlap": (overlap_table, overlap_figure)}


def main(launch: Launch) -> None:
    study = launch.study
    for name in study.mask_reports:
        make_table, draw = _REPORTS[name]
        table = make_table(study)
        write_bytes(study.results / f"tables/{name}.csv", table.to_csv(index=False).encode())
        with figure_style():
            save_figure(draw(table), study.results / "figures" / name)
