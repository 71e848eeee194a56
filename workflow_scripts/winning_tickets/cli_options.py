"""The options that several commands share, and the help of `run`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from winning_tickets.errors import UserError
from winning_tickets.files import Json

ConfigFiles = Annotated[
    list[Path] | None, typer.Option("--configfile", help="The study's config, if not config.yaml.")
]
Overrides = Annotated[
    list[str] | None, typer.Option("--config", help="KEY=VALUE, as it was given to `run`.")
]
AnyModel = Annotated[
    str,
    typer.Argument(help="A run's folder, an export, or a fine-tuned model's folder or hub name."),
]

TextColumns = Annotated[
    list[str] | None, typer.Option(help="A name, or a position from 0. Twice, for pairs.")
]
LabelColumns = Annotated[
    list[str] | None, typer.Option(help="The same. Repeat it for columns of 0 and 1.")
]
Encoding = Annotated[str | None, typer.Option(help="Such as cp1251.")]
Separator = Annotated[str | None, typer.Option(help="One character.")]
Quoting = Annotated[
    Literal["true", "false", "'"] | None,
    typer.Option(help="false if quotes are plain text, or ' for single quotes."),
]
Sheet = Annotated[str | None, typer.Option(help="Which sheet of a workbook to read.")]
Metric = Annotated[str | None, typer.Option(help="Such as macro_f1.")]
Labels = Annotated[
    str | None, typer.Option(help="Renames them: 0=NEGATIVE,1=POSITIVE. OLD=null leaves rows out.")
]
TaskKind = Annotated[
    Literal["single_label", "multi_label", "regression"] | None,
    typer.Option(help="By default, as the labels and the model suggest."),
]
ReadyMade = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="A ready-made split. Otherwise it is drawn from FILE."),
]

RUN_HELP = """\
Usage: winning-tickets run [TARGET ...] [OPTIONS]

Runs the study in config.yaml. Only what is missing is made, and stopped runs go on.

Targets:
  all            Everything that the config asks for (the default)
  downloads      Fetch the models and word lists, as before going offline
  splits         Read the data, and write the splits with their data card
  cleaned        The cleaned text of each split
  baselines      The dense models and their table
  tickets        All pruned runs, the verdicts, the main figure and table, and the answer
  deployment     Export the models, time them, and name the fastest that matches
  explanations   Which words decide the predictions
  ensemble       Combine the dense models
  stability      How much the seed matters
  figures        Every table and figure
  report         report.html
  check          Try the models on a training node, and find the fastest settings

Options:
  -n, --dry-run        Show the jobs, hours, disk and wait, and make nothing
  --profile slurm      Submit the jobs to a SLURM cluster
  --configfile FILE    Read another config. Put targets before this option and the next
  --config KEY=VALUE   Change one setting, as in --config 'seeds=[1,2]'
  --cores N            Use at most N cores. By default, all
  -p                   Show each job's command

Every other option of Snakemake works too. `snakemake --help` lists them."""


def given(**options: object) -> Json:
    return {name: value for name, value in options.items() if value is not None}


def data_options(labels: str | None, quoting: str | None, **others: object) -> Json:
    """The keys of the section `data` that options have set."""
    pairs = [pair.split("=") for pair in labels.split(",")] if labels else []
    if any(len(pair) != 2 or not all(map(str.strip, pair)) for pair in pairs):
        raise UserError("--labels takes OLD=NEW with commas between, as in 0=NEGATIVE,1=POSITIVE.")
    return given(
        **others,
        labels={old.strip(): new.strip() for old, new in pairs} or None,
        quoting={"true": True, "false": False}.get(str(quoting), quoting),
    )


@contextmanager
def naming_options() -> Iterator[None]:
    """The readers name keys of the config, which does not exist yet: data.task becomes --task."""
    try:
        yield
    except UserError as error:
        keys = r"data\.(\w+_column|task|encoding|separator|quoting|sheet):?"
        message = re.sub(keys, lambda key: "--" + key[1].replace("_", "-"), str(error))
        raise UserError(message) from None
