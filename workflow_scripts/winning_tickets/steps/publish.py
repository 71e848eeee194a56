"""Write the tables and figures of one part of the study."""

from winning_tickets.analysis.held_out import can_be_labelled
from winning_tickets.errors import UserError
from winning_tickets.files import write_bytes
from winning_tickets.files.locks import holding_folder
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.exhibits import EXPORTS_SUMMARY, TEXTS, exhibits_of
from winning_tickets.report.answer import answers_of, write_answer
from winning_tickets.report.publish import plain_table, publish, publish_summary
from winning_tickets.report.tables import Tables
from winning_tickets.report.to_label import ToLabel


def main(launch: Launch, part: str) -> None:
    study, tables = launch.study, Tables(launch.study)
    obstacles = [one.analyses.obstacle(part) for one in study.datasets]
    if all(obstacles):
        raise UserError(obstacles[0])
    for exhibit in exhibits_of(study, part):
        for path, caption in publish(tables, exhibit, study.results).items():
            write_bytes(path, f"{caption}\n\n".encode())
    if part == "tickets":
        publish_summary(tables, study.results)
    if part == "deployment":
        write_bytes(study.results / EXPORTS_SUMMARY, f"{plain_table(tables, part)}\n".encode())
        # No rule declares this file, since Snakemake would delete the labels that are put into it.
        for dataset in filter(can_be_labelled, study.datasets):
            ToLabel(dataset, tables.of(part, dataset)).write()
    if part in TEXTS:
        _publish_answer(tables)


def _publish_answer(tables: Tables) -> None:
    """From all that has finished. Two jobs do this, so the later one must write last."""
    study = tables.study
    with holding_folder(study.stamp("answer").parent):
        ready = [exhibit for exhibit in exhibits_of(study, *TEXTS) if exhibit.is_ready_in(study)]
        write_answer(study, answers_of(tables, ready), study.results)
        # Going back to another config must write that config's answer again.
        for current in map(study.stamp, TEXTS):
            for stamp in set(current.parent.glob("?" * len(current.name))) - {current}:
                stamp.unlink(missing_ok=True)
