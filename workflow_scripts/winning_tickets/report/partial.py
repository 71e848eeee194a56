"""The tables, figures and report of the runs that have finished so far."""

from winning_tickets.errors import UserError
from winning_tickets.jobs.ending import partial_text
from winning_tickets.plan.exhibits import EXHIBITS, PARTIAL, exhibits_of, wanted_parts
from winning_tickets.plan.partial import PartialStudy
from winning_tickets.plan.study import Study
from winning_tickets.report.answer import answers_of, write_answer
from winning_tickets.report.page import write_page
from winning_tickets.report.publish import publish, publish_summary
from winning_tickets.report.tables import Tables


def publish_partial(whole: Study) -> str:
    """Returns the text to print. No lock is needed, since only the folder `partial` is written."""
    study = PartialStudy(whole.config, whole.sources)
    root = study.results / PARTIAL
    if not study.points:
        raise UserError(
            "No run of this config has finished, so there is nothing to draw yet. "
            "See `winning-tickets status`, or train with `winning-tickets run` and no `partial`."
        )
    for path in [path for exhibit in EXHIBITS for path in exhibit.written_in(root)]:
        path.unlink()
    tables, wanted = Tables(study), exhibits_of(study, *wanted_parts(study))
    ready = [exhibit for exhibit in wanted if exhibit.is_ready_in(study)]
    for exhibit in ready:
        publish(tables, exhibit, root)
    publish_summary(tables, root)
    write_answer(study, answers_of(tables, ready), root)
    write_page(tables, ready, root)
    return partial_text(whole)
