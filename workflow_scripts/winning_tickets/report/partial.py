"""The tables, figures and report of the runs that have finished so far."""

from winning_tickets.errors import UserError
from winning_tickets.jobs.ending import partial_text
from winning_tickets.report.exhibits import maker
from winning_tickets.report.page import write_page
from winning_tickets.report.publish import publish, publish_answer
from winning_tickets.study.exhibits import EXHIBITS, PARTIAL, exhibits_of, wanted_parts
from winning_tickets.study.partial import PartialStudy
from winning_tickets.study.plan import Study


def publish_partial(whole: Study) -> str:
    """Returns the text to print. No lock is needed, since only the folder `partial` is written."""
    study = PartialStudy(whole.config, whole.sources)
    root = study.results / PARTIAL
    if not study.runs:
        raise UserError(
            "No run of this config has finished, so there is nothing to draw yet. "
            "See `winning-tickets status`, or train with `winning-tickets run` and no `partial`."
        )
    tables = {}
    for path in [path for exhibit in EXHIBITS for path in exhibit.written_in(root)]:
        path.unlink()
    for exhibit in exhibits_of(study, *wanted_parts(study)):
        if study.has(*exhibit.reads(study)):
            tables[exhibit.name] = table = maker(exhibit).tabulate(study)
            publish(study, exhibit, table, root)
    publish_answer(study, tables["runs"], tables["tickets"], root)
    write_page(study, tables, root)
    return partial_text(whole)
