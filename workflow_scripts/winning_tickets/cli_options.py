"""The options that several commands share, and the help of `run`."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

ConfigFiles = Annotated[
    list[Path] | None, typer.Option("--configfile", help="The study's config, if not config.yaml.")
]
Overrides = Annotated[
    list[str] | None, typer.Option("--config", help="KEY=VALUE, as it was given to `run`.")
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
  -n, --dry-run        Count the jobs, runs, hours and disk, and make nothing
  --profile slurm      Submit the jobs to a SLURM cluster
  --configfile FILE    Read another config. Put targets before this option and the next
  --config KEY=VALUE   Change one setting, as in --config 'seeds=[1,2]'
  --cores N            Use at most N cores. By default, all
  -p                   Show each job's command

Every other option of Snakemake works too. `snakemake --help` lists them."""


def with_options_for_keys(message: str) -> str:
    """Turns data.text_column into --text-column, and so on."""
    keys = r"data\.(\w+_column|task|encoding|separator|quoting|sheet):?"
    return re.sub(keys, lambda key: "--" + key[1].replace("_", "-"), message)
