"""`winning-tickets export`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from winning_tickets.config.schema import suggest
from winning_tickets.errors import UserError, exit_on_user_error
from winning_tickets.plan.formats import EXPORT_FORMATS


def export(
    run: Annotated[Path, Argument(help="A run's folder.")],
    folder: Annotated[Path, Argument(metavar="DIR")],
    format_: Annotated[
        str,
        Option(
            "--format", metavar="|".join(EXPORT_FORMATS), help="torch is for plain transformers."
        ),
    ] = "torch",
) -> None:
    """Write a run as a folder for transformers or ONNX Runtime. It gets a model card."""
    from winning_tickets.export.evidence import add_evidence
    from winning_tickets.export.stored_run import StoredRun
    from winning_tickets.export.writing import export_as

    with exit_on_user_error():
        if format_ not in EXPORT_FORMATS:
            raise UserError(f"--format: {format_} is unknown. {suggest(format_, EXPORT_FORMATS)}")
        exported = export_as(EXPORT_FORMATS[format_], stored := StoredRun.open(run), folder)
        add_evidence(folder, exported.format, stored.results, stored.folder.name)
    print(f"Wrote {folder}. Its weights take {exported.sizes}.")
    for remark in filter(None, [exported.agreement, exported.limit]):
        print(remark)
