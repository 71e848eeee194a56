"""Write the tables and figures of one part of the study."""

from winning_tickets.errors import UserError
from winning_tickets.files import write_bytes
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.exhibits import exhibits_of
from winning_tickets.report.publish import publish, publish_answer, publish_deployment_answer
from winning_tickets.report.tables import Tables


def main(launch: Launch, part: str) -> None:
    study, tables = launch.study, Tables(launch.study)
    obstacles = [one.analyses.obstacle(part) for one in study.datasets]
    if all(obstacles):
        raise UserError(obstacles[0])
    for exhibit in exhibits_of(study, part):
        for path, caption in publish(tables, exhibit, study.results).items():
            write_bytes(path, f"{caption}\n\n".encode())
    if part == "tickets":
        publish_answer(tables, study.results)
    if part == "deployment":
        publish_deployment_answer(tables, study.results)
