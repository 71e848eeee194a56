"""`winning-tickets shrink`"""

import shutil
import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from winning_tickets.artifacts.file_names import MODEL_CARD
from winning_tickets.commands import options
from winning_tickets.commands.run import run_target
from winning_tickets.errors import UserError, exit_on_user_error
from winning_tickets.export.evidence import add_evidence, published_choices
from winning_tickets.files.new_folders import check_new_folder, new_folder
from winning_tickets.jobs.overwrites import refuse_foreign_results
from winning_tickets.plan.study import Study

_SHRINKING_RATIOS = ["0.5,0.75,0.9"]


def shrink(
    model: Annotated[str, Argument(help="A fine-tuned model: a folder, or a hub name.")],
    file: Annotated[str, Argument(help="Labelled texts to distil on.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new folder.")],
    validation: Annotated[
        str | None, Option(metavar="FILE", help="Rows that it has not seen, to choose by.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="More such rows, to confirm the choice.")
    ] = None,
    held_out: Annotated[
        float | None, Option(metavar="SHARE", help="In their place, if it has seen none of FILE.")
    ] = None,
    text_column: options.TextColumns = None,
    label_column: options.LabelColumns = None,
    labels: options.Labels = None,
    task: options.TaskKind = None,
    metric: options.Metric = None,
    margin: Annotated[float, Option(help="The largest loss that still matches.")] = 0.01,
    ratios: Annotated[
        list[str], Option(help="The shares of the encoder to cut out, with commas between.")
    ] = _SHRINKING_RATIOS,
    results: Annotated[str, Option(metavar="DIR", help="The study's folder.")] = "results",
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    quoting: options.Quoting = None,
    sheet: options.Sheet = None,
) -> None:
    """Make a fine-tuned model smaller and faster. The export must still match it."""
    from winning_tickets.autoconfig import shrinking

    with exit_on_user_error():
        _check_folders(Path(results), output)
        data = {"path": options.given(train=file, validation=validation, test=test)}
        data |= options.data_options(
            labels, quoting, text_column=text_column, label_column=label_column
        )
        data |= options.given(task=task, encoding=encoding, separator=separator, sheet=sheet)
        data, split = shrinking.held_out_settings(data, held_out)
        shares = [ratio for listed in ratios for ratio in listed.replace(",", " ").split()]
        others = split | options.given(metric=metric, margin=margin, results=results)
        with options.naming_options():
            study, notes = shrinking.shrinking_study(model, data, shares, others)
        options.show([*notes, "Wrote config.yaml. If this is stopped, the same command goes on."])
        # Ctrl-C reaches the jobs too, and they need a moment to save their state.
        signal.signal(signal.SIGINT, lambda *_: None)
        _evaluate_parent(study)
        run_target("all")
        copy_chosen_export(study.results, output)
    print(f"\nWrote {output}: that very file. Its {MODEL_CARD} shows how to run it.")


def _check_folders(results: Path, output: Path) -> None:
    check_new_folder(output)
    refuse_foreign_results(results.expanduser())
    if results.expanduser().resolve().is_relative_to(output.resolve()):
        raise UserError(f"The study is written to {results}. Name another --output or --results.")


def _evaluate_parent(study: Study) -> None:
    """The model is scored and exported first, so that whatever fails does so before training."""
    parent = next(one for _, one in study.only_dataset.analyses.shipped if not one.run.trains)
    if not study.has(parent):
        run_target(str(study.marker(parent)))
    if parent.run.task.has_collapsed(study.summary(parent.run)["validation"]):
        raise UserError(
            "\nThe model itself is not clearly better than guessing here, so nothing was trained "
            "or written. Check --text-column, --label-column and --labels, or hold out more rows."
        )


def copy_chosen_export(results: Path, output: Path) -> None:
    """The very files that were judged and timed."""
    from winning_tickets.export.trained_model import TrainedModel

    (choice,) = published_choices(results)
    exported = results / choice["export"]
    if choice["outcome"] == "refuted":
        raise UserError(
            f"\nThe test rows show the chosen export to be worse, so {output} was not written. "
            "Give both --validation and --test, with rows that are alike and that the model has "
            f"not seen. The export is in {exported}."
        )
    if choice["outcome"] != "match":
        raise UserError(
            f"\nNothing is shown to match, so {output} was not written. Give more held-out rows, a "
            f"wider --margin or lower --ratios. {results}/tables/deployment.csv has every export, "
            "with its folder."
        )
    # Opening it checks that its files are whole.
    format_ = TrainedModel.open(exported).format
    with new_folder(output) as folder:
        shutil.copytree(exported, folder)
        add_evidence(folder, format_, results, Path(choice["path"]).name)
