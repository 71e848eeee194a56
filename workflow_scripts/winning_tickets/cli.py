"""The `winning-tickets` command. Each of its own commands is a module in `commands/`."""

import re
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from winning_tickets import __version__
from winning_tickets.devices.workstation import avoid_triton

COMMANDS = ["init", "run", "shrink", "status", "partial", "clean", "export", "predict", "explain"]
# `run` hands all its arguments to Snakemake.
_PASSING_ON = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}

app = typer.Typer(
    help="How much of a pretrained model does your task need?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class _WithPlainHelp(TyperCommand):
    """Shows `--batch-size SIZE` where Typer would show `--batch-size <int range>`."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        records = filter(None, (one.get_help_record(ctx) for one in self.get_params(ctx)))
        with formatter.section("Arguments and options"):
            formatter.write_dl([(_without_type(name), text) for name, text in records])


def _without_type(name: str) -> str:
    name = re.sub(r"-(\w+) <[^|]+>$", lambda option: f"-{option[1]} {option[1].upper()}", name)
    return re.sub(r" <[^|]+>$", "", name)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"winning-tickets {__version__}")
        raise typer.Exit


_VERSION = typer.Option(
    "--version", callback=_print_version, is_eager=True, help="Show the version."
)


@app.callback()
def _options(_: Annotated[bool, _VERSION] = False) -> None:
    avoid_triton()


for name in COMMANDS:
    command = getattr(import_module(f"winning_tickets.commands.{name}"), name)
    app.command(cls=_WithPlainHelp, context_settings=_PASSING_ON if name == "run" else {})(command)
