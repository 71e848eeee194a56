"""The `winning-tickets` command. Each of its own commands is a module in `commands/`."""

from typing import Annotated

import typer

from winning_tickets import __version__
from winning_tickets.commands import (
    clean,
    explain,
    export,
    init,
    partial,
    predict,
    run,
    shrink,
    status,
)
from winning_tickets.devices.workstation import avoid_triton

app = typer.Typer(
    help="How much of a pretrained model does your task need?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"winning-tickets {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    avoid_triton()


app.command()(init.init)
# `run` hands all its arguments to Snakemake.
app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)(run.run)
for command in (
    shrink.shrink,
    status.status,
    partial.partial,
    clean.clean,
    export.export,
    predict.predict,
    explain.explain,
):
    app.command()(command)
