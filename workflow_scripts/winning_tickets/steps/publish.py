"""Write the tables and figures of one part of the study."""

from winning_tickets.errors import UserError
from winning_tickets.files import write_bytes
from winning_tickets.jobs.launch import Launch
from winning_tickets.report.exhibits import maker
from winning_tickets.report.publish import publish, publish_answer, publish_deployment_answer
from winning_tickets.study.exhibits import caption_file, exhibits_of


def main(launch: Launch, part: str) -> None:
    study, tables = launch.study, {}
    if obstacle := study.analyses.obstacle(part):
        raise UserError(obstacle)
    for exhibit in exhibits_of(study, part):
        tables[exhibit.name] = table = maker(exhibit).tabulate(study)
        for kind, caption in publish(study, exhibit, table, study.results).items():
            write_bytes(caption_file(study, exhibit, kind), f"{caption}\n\n".encode())
    if part == "tickets":
        publish_answer(study, tables["runs"], tables["tickets"], study.results)
    if part == "deployment":
        publish_deployment_answer(study, tables["deployment"], study.results)
