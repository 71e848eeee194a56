"""`winning-tickets run`: Snakemake, with the workflow's Snakefile and quieter defaults."""

import os
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import typer

from winning_tickets.config.files import read_config_file
from winning_tickets.errors import exit_on_user_error

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; an editable install uses its checkout's.
WORKFLOW = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1]
_SNAKEMAKE = [sys.executable, "-P", "-m", "snakemake"]
_SNAKEFILE = f"--snakefile={WORKFLOW / 'Snakefile'}"
_ALL_CORES, _QUIET = ["--cores", "all"], ["--quiet", "rules", "host"]
_HELP = """\
Usage: winning-tickets run [TARGET ...] [OPTIONS]

Runs the study in config.yaml. Only what is missing is made, and stopped runs go on.

Targets:
  all            Everything that the config asks for (the default)
  downloads      Fetch the models and word lists, as before going offline
  splits         Read the data, and write the splits with their data card
  cleaned        The cleaned text of each split
  baselines      The dense models, a bag of words, and their tables
  tickets        All pruned runs, the verdicts, the main figure and table, and the answer
  deployment     Export the models, time them, and name the one to use
  explanations   Which words decide the predictions
  ensemble       Combine the dense models
  stability      How much the seed matters
  connectivity   Train tickets again in another order, and score the paths between them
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


def run(context: typer.Context) -> None:
    """Run the study in this folder. `run --help` lists the targets."""
    # This parser only detects which of Snakemake's options the user has given.
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--cores", "-c", "--jobs", "-j", nargs="?", const="given")
    parser.add_argument("--profile", nargs="?", const="given")
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    parser.add_argument("--quiet", "-q", "--verbose", "--printshellcmds", "-p", nargs="?", const=1)
    parser.add_argument("--help", "-h", action="store_true")
    options, _ = parser.parse_known_args(context.args)
    if options.help:
        print(_HELP)
        return
    # Snakemake reads config files before the workflow does, and shows a traceback for a bad one.
    with exit_on_user_error():
        for file in options.configfile:
            read_config_file(file)
    cores = [] if options.cores or options.profile else _ALL_CORES
    # Snakemake's job messages repeat ours, but under a profile they also carry SLURM's errors.
    quiet = [] if options.quiet or options.profile else _QUIET
    os.execv(sys.executable, [*_SNAKEMAKE, *quiet, *cores, _SNAKEFILE, *context.args])


@dataclass(frozen=True)
class Snakemake:
    """The workflow, for a command that words the messages and the result itself."""

    cores: str | None
    profile: str | None
    reworded: Callable[[str], str]

    def make(self, *targets: str) -> None:
        self._call(["--", *targets], subprocess.DEVNULL)

    def dry_run(self, config: Path) -> None:
        self._call(["--dry-run", f"--configfile={config}", *_QUIET], None)

    def _call(self, arguments: list[str], output: int | None) -> None:
        where = [f"--profile={self.profile}"] if self.profile else [*_QUIET, *_ALL_CORES]
        where += [f"--cores={self.cores}"] if self.cores else []
        command = [*_SNAKEMAKE, *where, _SNAKEFILE, *arguments]
        with subprocess.Popen(
            command, stdout=output, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as process:
            for line in process.stderr or ():
                print(self.reworded(line), end="", file=sys.stderr, flush=True)
        if process.returncode:
            raise typer.Exit(1)
