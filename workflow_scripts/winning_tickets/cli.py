"""The `winning-tickets` command."""

import os
import signal
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich import filesize
from rich.console import Console, RenderableType

from winning_tickets import __version__
from winning_tickets.cli_options import (
    RUN_HELP,
    AnyModel,
    ConfigFiles,
    Encoding,
    LabelColumns,
    Labels,
    Metric,
    Overrides,
    Quoting,
    ReadyMade,
    Separator,
    Sheet,
    TaskKind,
    TextColumns,
    data_options,
    given,
    naming_options,
)
from winning_tickets.devices.workstation import avoid_triton
from winning_tickets.errors import UserError, exit_on_user_error
from winning_tickets.escaping import printable_lines
from winning_tickets.files import write_bytes
from winning_tickets.internals.snakemake_api import parse_overrides
from winning_tickets.jobs.leftovers import deletable, refuse_while_jobs_run
from winning_tickets.jobs.locks import holding_results
from winning_tickets.jobs.overview import overview
from winning_tickets.jobs.overwrites import refuse_foreign_results, refuse_overwriting
from winning_tickets.settings.values import ExportFormat
from winning_tickets.study.config_files import DEFAULT_FILE, read_config_file
from winning_tickets.study.data_settings import Data
from winning_tickets.study.plan import Study

app = typer.Typer(
    help="How much of a pretrained model does your task need?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_PACKAGE = Path(__file__).parent
# A wheel carries the workflow inside the package; an editable install uses its checkout's.
WORKFLOW = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1]
_TEMPLATES = {
    "config.yaml": "config.yaml",
    "slurm/config.yaml": "slurm/config.yaml",
    "slurm/site.yaml": "slurm/site.example.yaml",
    "slurm/controller.sh": "slurm/controller.sh",
    "slurm/.gitignore": "slurm/.gitignore",
}
_SNAKEMAKE = [sys.executable, "-P", "-m", "snakemake"]
_SNAKEFILE = f"--snakefile={WORKFLOW / 'Snakefile'}"
_ALL_CORES, _QUIET = ["--cores", "all"], ["--quiet", "rules", "host"]
_SHRINKING_RATIOS = ["0.5,0.75,0.9"]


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


@app.command()
def init(
    file: Annotated[
        str | None, typer.Argument(help="Labelled texts. Without them, the config is the demo's.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="bert (the default), bert-tiny, a hub name or a folder.")
    ] = None,
    validation: ReadyMade = None,
    test: ReadyMade = None,
    text_column: TextColumns = None,
    label_column: LabelColumns = None,
    labels: Labels = None,
    task: TaskKind = None,
    metric: Metric = None,
    margin: Annotated[
        float | None, typer.Option(help="By default, the narrowest that the rows can decide.")
    ] = None,
    encoding: Encoding = None,
    separator: Separator = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
) -> None:
    """Write a config that suits FILE and the model, and the SLURM profile. Overwrites nothing."""
    contents = {name: (WORKFLOW / template).read_bytes() for name, template in _TEMPLATES.items()}
    with exit_on_user_error():
        data = data_options(labels, quoting, text_column=text_column, label_column=label_column)
        data |= given(task=task, encoding=encoding, separator=separator, sheet=sheet)
        if file:
            from winning_tickets.starter.first_config import first_config

            if os.path.lexists(DEFAULT_FILE):
                raise UserError(f"{DEFAULT_FILE} exists already. Delete it, or use another folder.")
            held_out = given(validation=validation, test=test)
            data = {"path": {"train": file, **held_out} if held_out else file} | data
            with naming_options():
                config, notes = first_config(data, model or "bert", metric, margin)
            contents[str(DEFAULT_FILE)] = config.encode()
            print(notes, end="\n\n")
        elif data or model or validation or test or metric or margin:
            raise UserError("These options need a file, as in: init texts.csv --model bert")
        for name, content in contents.items():
            if os.path.lexists(name):
                print(f"Kept  {name}")
            else:
                write_bytes(Path(name), content)
                print(f"Wrote {name}")
    if file:
        print("Next: `winning-tickets run -n` shows the cost, and `winning-tickets run` starts.")
    else:
        print("`winning-tickets run` starts the demo. For your own data: init FILE --model NAME")


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)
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
        print(RUN_HELP)
        return
    # Snakemake reads config files before the workflow does, and shows a traceback for a bad one.
    with exit_on_user_error():
        for file in options.configfile:
            read_config_file(file)
    cores = [] if options.cores or options.profile else _ALL_CORES
    # Snakemake's job messages repeat ours, but under a profile they also carry SLURM's errors.
    quiet = [] if options.quiet or options.profile else _QUIET
    os.execv(sys.executable, [*_SNAKEMAKE, *quiet, *cores, _SNAKEFILE, *context.args])


@app.command()
def shrink(
    model: Annotated[str, typer.Argument(help="A fine-tuned model: a folder, or a hub name.")],
    file: Annotated[str, typer.Argument(help="Labelled texts to distil on.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder.")],
    validation: Annotated[
        str | None, typer.Option(metavar="FILE", help="Rows that it has not seen, to choose by.")
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="More such rows, to confirm the choice.")
    ] = None,
    held_out: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="In their place, if it has seen none of FILE."),
    ] = None,
    text_column: TextColumns = None,
    label_column: LabelColumns = None,
    labels: Labels = None,
    task: TaskKind = None,
    metric: Metric = None,
    margin: Annotated[float, typer.Option(help="The largest loss that still matches.")] = 0.01,
    ratios: Annotated[
        list[str], typer.Option(help="The shares of the encoder to cut out, with commas between.")
    ] = _SHRINKING_RATIOS,
    results: Annotated[str, typer.Option(metavar="DIR", help="The study's folder.")] = "results",
    encoding: Encoding = None,
    separator: Separator = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
) -> None:
    """Make a fine-tuned model smaller and faster, and export the fastest that still matches."""
    from winning_tickets import shrink as shrinking

    with exit_on_user_error():
        shrinking.check_folders(Path(results), output)
        data = {"path": given(train=file, validation=validation, test=test)}
        data |= data_options(labels, quoting, text_column=text_column, label_column=label_column)
        data |= given(task=task, encoding=encoding, separator=separator, sheet=sheet)
        data, split = shrinking.held_out_settings(data, held_out)
        shares = [ratio for listed in ratios for ratio in listed.replace(",", " ").split()]
        others = split | given(metric=metric, margin=margin, results=results)
        with naming_options():
            study, notes = shrinking.shrinking_study(model, data, shares, others)
        _show([*notes, "Wrote config.yaml. If this is stopped, the same command goes on."])
        # Ctrl-C reaches the jobs too, and they need a moment to save their state.
        signal.signal(signal.SIGINT, lambda *_: None)
        # The model is scored and exported first, so that whatever fails does so before training.
        if not (parent := study.marker(shrinking.shipped_parent(study))).exists():
            _run_workflow(str(parent))
        shrinking.check_parent(study)
        _run_workflow("all")
        print(shrinking.hand_over(study, output))


@app.command()
def status(configfile: ConfigFiles = None, config: Overrides = None) -> None:
    """Show which runs are finished, running, failed and still to do."""
    with exit_on_user_error():
        _show(overview(_study(configfile, config)))


@app.command()
def partial(configfile: ConfigFiles = None, config: Overrides = None) -> None:
    """Draw the runs that have finished so far, into results/partial. Trains nothing."""
    from winning_tickets.report.partial import publish_partial

    with exit_on_user_error():
        study = _study(configfile, config)
        refuse_overwriting(study)
        print(publish_partial(study), end="")


@app.command()
def clean(
    configfile: ConfigFiles = None,
    config: Overrides = None,
    weights: Annotated[
        bool, typer.Option("--weights", help="Also the weights that no other run needs.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Delete what is listed.")] = False,
) -> None:
    """List what the config no longer needs, and delete it if told to."""
    from winning_tickets.analysis.judging import possible_answers

    with exit_on_user_error(), ExitStack() as lock:
        study = _study(configfile, config)
        refuse_foreign_results(study.results)
        if yes and study.results.exists():
            lock.enter_context(holding_results(study.results))
            refuse_while_jobs_run(study)
        found = deletable(study, possible_answers if weights else None)
        total = filesize.decimal(sum(leftover.size for leftover in found))
        for leftover in found:
            print(f"{filesize.decimal(leftover.size):>10}  {leftover.path}")
            if yes:
                leftover.delete(study.results)
    if not found:
        print("Nothing to delete.")
    else:
        print(f"Freed {total}." if yes else f"Nothing was deleted. Add --yes to free {total}.")


@app.command()
def export(
    run: Annotated[Path, typer.Argument(help="A run's folder.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    format_: Annotated[
        ExportFormat, typer.Option("--format", help="torch is for plain transformers.")
    ] = "torch",
) -> None:
    """Write a run as a new folder for transformers or ONNX Runtime, with a model card."""
    from winning_tickets.trained.export import export_as
    from winning_tickets.trained.stored_run import StoredRun

    with exit_on_user_error():
        exported = export_as(format_, StoredRun.open(run), folder)
    print(f"Wrote {folder}. Its weights take {exported.sizes}.")
    for remark in filter(None, [exported.agreement, *exported.limits]):
        print(remark)


@app.command()
def predict(
    model: AnyModel,
    file: Annotated[Path, typer.Argument(help="A table, or a text a line. - is standard input.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv or .parquet file. By default, CSV is printed."),
    ] = None,
    ids: Annotated[
        bool,
        typer.Option("--ids", help="Split each line at its first comma into an id and a text."),
    ] = False,
    text_column: TextColumns = None,
    task: Annotated[
        Literal["single_label", "multi_label", "regression"] | None,
        typer.Option(help="For a model from elsewhere whose config.json leaves it open."),
    ] = None,
    encoding: Encoding = None,
    separator: Separator = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
    batch_size: Annotated[int, typer.Option(min=1, help="As training.batch_size.")] = 32,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    precision: Annotated[
        Literal["fp32", "auto", "bf16", "fp16"], typer.Option(help="auto is the fastest.")
    ] = "fp32",
) -> None:
    """Label every row of a file, cleaned as the model's text was."""
    reading = {"text_column": text_column or None, "encoding": encoding, "separator": separator}
    with exit_on_user_error():
        data = Data.check(
            {"path": str(file), **reading, "quoting": quoting, "sheet": sheet, "task": task},
            "Error",
        )
        _check_output(output, file)
        from winning_tickets.trained.predict import predict_file

        rows = predict_file(model, data, ids, output, batch_size, device, precision)
    if output:
        print(f"Labelled {rows:,} rows: {output}")


@app.command()
def explain(
    model: AnyModel,
    text: Annotated[str, typer.Argument(help="In quotes. Put -- before one that starts with -.")],
    second_text: Annotated[str | None, typer.Argument(help="For a model that reads pairs.")] = None,
    label: Annotated[
        str | None, typer.Option(help="The class to explain, if not the likeliest one.")
    ] = None,
    perturbations: Annotated[int, typer.Option(min=100, help="For each explainer.")] = 5000,
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> None:
    """Show which words, and pairs of words, decided a text."""
    from winning_tickets.explain.terminal import explain_text

    texts = text if second_text is None else (text, second_text)
    _show(explain_text(model, texts, label, perturbations, device))


def _run_workflow(target: str) -> None:
    if subprocess.call([*_SNAKEMAKE, *_QUIET, *_ALL_CORES, _SNAKEFILE, "--", target]):
        raise typer.Exit(1)


def _show(parts: Iterable[RenderableType]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    with exit_on_user_error():
        for part in parts:
            if isinstance(part, str):
                console.print(printable_lines(part), soft_wrap=True)
            else:
                console.print(part)


def _check_output(output: Path | None, file: Path) -> None:
    if output and (output.suffix.lower() not in (".csv", ".parquet") or output.is_dir()):
        raise UserError(f"--output: {output} is no .csv or .parquet file. Name one.")
    if output and output.resolve() == file.resolve():
        raise UserError(f"--output would overwrite {file}. Name another file.")


def _study(files: list[Path] | None, overrides: list[str] | None) -> Study:
    try:
        parsed = parse_overrides(overrides) if overrides else {}
    except ValueError:
        raise UserError("--config takes KEY=VALUE, as in --config seeds=[1,2].") from None
    return Study.load(files or [], parsed)
