"""`winning-tickets shrink`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from winning_tickets.commands import options
from winning_tickets.commands.run import Snakemake
from winning_tickets.commands.slurm_profile import PROFILE, write_profile
from winning_tickets.config.option_names import as_options_of_shrink
from winning_tickets.config.pruning import Pruning
from winning_tickets.errors import UserError, exit_on_user_error
from winning_tickets.export.handing_over import check_output
from winning_tickets.jobs.overwrites import refuse_foreign_results


def shrink(
    model: Annotated[str, Argument(help="A fine-tuned model: a folder, or a hub name.")],
    file: Annotated[str, Argument(help="Texts to learn from. They need no labels.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new folder.")],
    validation: Annotated[
        str | None, Option(metavar="FILE", help="Texts that it has not seen, to judge by.")
    ] = None,
    test: Annotated[str | None, Option(metavar="FILE", help="More such texts.")] = None,
    held_out: Annotated[
        float | None, Option(metavar="SHARE", help="In their place, if it has seen none of FILE.")
    ] = None,
    unlabelled: Annotated[
        list[str] | None, Option(metavar="FILE", help="More texts to learn from. Repeatable.")
    ] = None,
    labelled: Annotated[
        list[str] | None, Option(metavar="FILE", help="to_label.csv, filled in. Repeatable.")
    ] = None,
    max_ms: Annotated[
        float | None, Option(metavar="MS", help="The most milliseconds for a text, on one thread.")
    ] = None,
    max_mb: Annotated[float | None, Option(metavar="MB", help="The largest file.")] = None,
    student: Annotated[
        str | None, Option(metavar="NAME", help="A pretrained model to teach and cut instead.")
    ] = None,
    text_column: options.TextColumns = None,
    label_column: options.LabelColumns = None,
    labels: options.Labels = None,
    task: options.TaskKind = None,
    metric: options.Metric = None,
    margin: Annotated[float, Option(help="The largest loss that still matches.")] = 0.01,
    ratios: Annotated[
        list[str] | None, Option(help="The shares of the encoder to cut out, with commas between.")
    ] = None,
    results: Annotated[str, Option(metavar="DIR", help="The study's folder.")] = "results",
    dry_run: Annotated[
        bool, Option("--dry-run", "-n", help="Say what it would train, and for how long.")
    ] = False,
    cores: Annotated[
        str | None, Option("--cores", "-c", metavar="N", help="By default, all.")
    ] = None,
    profile: Annotated[
        str | None, Option(metavar="NAME", help="slurm submits the jobs to a cluster.")
    ] = None,
    device: Annotated[
        Literal["auto", "cpu", "cuda"] | None, Option(help="On a cluster, auto asks for GPUs.")
    ] = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    quoting: options.Quoting = None,
    sheet: options.Sheet = None,
) -> None:
    """Make a fine-tuned model smaller and faster, and show whether it still matches."""
    from winning_tickets.autoconfig.shrinking import Shrinking, held_out_settings
    from winning_tickets.commands import shrinking_steps

    with exit_on_user_error(), options.naming_options(as_options_of_shrink):
        _check_folders(Path(results), output)
        data = {"path": options.given(train=file, validation=validation, test=test)}
        data |= options.data_options(
            labels, quoting, text_column=text_column, label_column=label_column
        )
        data |= options.given(task=task, encoding=encoding, separator=separator, sheet=sheet)
        data, others = held_out_settings(data | options.given(unlabelled=unlabelled), held_out)
        others |= options.given(metric=metric, margin=margin, results=results, device=device)
        others["deployment"] = options.given(
            max_milliseconds=max_ms, max_megabytes=max_mb, labelled=labelled
        )
        shares = _ratios(ratios) if ratios else None
        shrinking = Shrinking.of(model, student, data, others)
        options.show(map(as_options_of_shrink, shrinking.notes))
        if profile == PROFILE and not Path(PROFILE).exists():
            write_profile()
        snakemake = Snakemake(cores, profile, as_options_of_shrink)
        if dry_run:
            shrinking_steps.say_what_would_train(shrinking, shares, snakemake)
        else:
            study = shrinking_steps.trained(shrinking, shares, snakemake)
            shrinking_steps.finish(study, output)


def _ratios(listed: list[str]) -> list[float]:
    shares = [ratio for some in listed for ratio in some.replace(",", " ").split()]
    return Pruning.check({"ratios": shares}, "Error in --ratios").ratios


def _check_folders(results: Path, output: Path) -> None:
    check_output(output)
    refuse_foreign_results(results.expanduser())
    if results.expanduser().resolve().is_relative_to(output.resolve()):
        raise UserError(f"The study is written to {results}. Name another --output or --results.")
