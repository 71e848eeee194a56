"""Write runs.csv, and the main table as text."""

from winning_tickets.files import write_bytes
from winning_tickets.jobs.launch import Launch
from winning_tickets.report.runs import runs_table
from winning_tickets.report.summary import summary_text


def main(launch: Launch) -> None:
    folder = launch.study.results / "tables"
    runs = runs_table(launch.study)
    write_bytes(folder / "runs.csv", runs.to_csv(index=False).encode())
    write_bytes(folder / "summary.txt", summary_text(runs).encode())
