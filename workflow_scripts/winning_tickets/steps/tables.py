"""Write runs.csv and tickets.csv, and the main table and the answer as text."""

from winning_tickets.files import write_bytes
from winning_tickets.jobs.launch import Launch
from winning_tickets.report.answer import answer_text
from winning_tickets.report.runs import runs_table
from winning_tickets.report.summary import summary_text
from winning_tickets.report.tickets import tickets_table


def main(launch: Launch) -> None:
    study = launch.study
    runs = runs_table(study)
    tickets = tickets_table(study, runs)
    texts = {
        "runs.csv": runs.to_csv(index=False),
        "tickets.csv": tickets.to_csv(index=False),
        "summary.txt": summary_text(runs, tickets),
        "answer.txt": answer_text(study, tickets),
    }
    for name, text in texts.items():
        write_bytes(study.results / "tables" / name, text.encode())
