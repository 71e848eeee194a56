"""What `shrink` does once its options are read: try the parent, train, and hand a model over."""

import signal
from collections.abc import Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile

from winning_tickets.analysis import held_out
from winning_tickets.analysis.deployment import judge_exports
from winning_tickets.artifacts.artifact import Artifact
from winning_tickets.artifacts.file_names import MODEL_CARD
from winning_tickets.autoconfig.budget import WHOLE, Budget
from winning_tickets.autoconfig.data import planned
from winning_tickets.autoconfig.shrinking import Shrinking, config_text, write_config
from winning_tickets.autoconfig.sizes import Size
from winning_tickets.commands import options
from winning_tickets.commands.run import Snakemake
from winning_tickets.config.option_names import as_options_of_shrink
from winning_tickets.errors import UserError
from winning_tickets.export.handing_over import hand_over
from winning_tickets.plan.exhibits import PAGE, exhibit_named
from winning_tickets.plan.formats import TORCH
from winning_tickets.plan.study import Study
from winning_tickets.plan.warnings import study_warnings
from winning_tickets.report import offers
from winning_tickets.report.answer import answers_of, export_command, titled
from winning_tickets.report.tables import Tables

Ratios = list[float] | None


def say_what_would_train(shrinking: Shrinking, ratios: Ratios, snakemake: Snakemake) -> None:
    sizes: list[Size] | None = shrinking.sizes_at(ratios)
    if budget := shrinking.budget:
        first = next(budget.sizes(ratios), None)
        if first is None:
            raise UserError(budget.refusal(ratios))
        sizes = None if first == WHOLE and not shrinking.student else [first]
        options.show(["It times the model first, and trains nothing if that is within the budget."])
    options.show([_what_trains(shrinking, sizes)])
    with NamedTemporaryFile(suffix=".yaml") as config:
        Path(config.name).write_bytes(config_text(shrinking.settings_for(sizes)))
        snakemake.dry_run(Path(config.name))


def trained(shrinking: Shrinking, ratios: Ratios, snakemake: Snakemake) -> Study:
    """The finished study. Under a budget, that of the largest size that has met it."""
    budget = shrinking.budget
    # Ctrl-C reaches the jobs too, and they need a moment to save their state.
    signal.signal(signal.SIGINT, lambda *_: None)
    for sizes in (
        _sizes_to_try(shrinking, budget, ratios) if budget else [shrinking.sizes_at(ratios)]
    ):
        study = planned(settings := shrinking.settings_for(sizes))
        write_config(settings)
        if not study.has(*study.runs.values()):
            stopped = "If this is stopped, the same command goes on."
            options.show([f"{_what_trains(shrinking, sizes)} Wrote config.yaml. {stopped}"])
        _try_parent(study, snakemake)
        if not budget or _meets_budget(study, snakemake):
            break
    snakemake.make("all")
    return study


def finish(study: Study, output: Path) -> None:
    """Prints the answer and the table, and writes the chosen export."""
    (answer,) = answers_of(Tables(study), [exhibit_named("deployment")])
    row, rows = answer.choice.row, answer.choice.offers
    assert rows is not None
    said = " ".join(answer.prose)
    warnings = [text for text in study_warnings(study) if text[:60] not in said]
    prose = [as_options_of_shrink(text) for text in answer.prose]
    options.show(
        [
            *map(as_options_of_shrink, warnings),
            f"\nReport: {study.results / PAGE}\n",
            titled(answer, prose, is_partial=False),
            offers.printed(rows).plain(),
        ]
    )
    if answer.choice.outcome == "over_budget":
        raise UserError(f"\nNo export is within the budget, so {output} was not written. Raise it.")
    hand_over(study.results, row["export"], row["path"], output)
    commands = {
        number: export_command(study, one["path"], one["format"])
        for number, (_, one) in enumerate(rows.iterrows(), start=1)
    }
    del commands[number := 1 + int(rows["chosen"].argmax())]
    doubt = "" if row["held_out_verdict"] == "matches" else ", which is not shown to match"
    lines = [f"\nWrote {output}: number {number}{doubt}. Its {MODEL_CARD} shows how to run it."]
    lines += ["For another one, with no training:"] if commands else []
    options.show([*lines, *(f"  {number}: {command}" for number, command in commands.items())])


def _what_trains(shrinking: Shrinking, sizes: list[Size] | None) -> str:
    if sizes is None:
        return "The model is exported as it is."
    student = [f"the student {shrinking.student.name}"] if shrinking.student else []
    return f"To train: {', '.join([*student, *(str(size) for size in sizes if size.ratio)])}."


def _sizes_to_try(
    shrinking: Shrinking, budget: Budget, ratios: Ratios
) -> Iterator[list[Size] | None]:
    """First the parent alone. What a parent that cannot be cut costs is known only after that."""
    can_be_met = next(budget.sizes(ratios), None) is not None
    if can_be_met or shrinking.student:
        yield None
    if not can_be_met:
        raise UserError(budget.refusal(ratios))
    yield from ([size] for size in budget.sizes(ratios) if size.ratio or shrinking.student)


def _try_parent(study: Study, snakemake: Snakemake) -> None:
    """The model is scored and exported first, so that whatever fails does so before training."""
    dataset = study.only_dataset
    parent = next(one for _, one in dataset.analyses.shipped if not one.run.trains)
    _make(study, snakemake, dataset.splits, parent)
    predicted = held_out.HeldOutRows(dataset).predicted_by(parent)
    if held_out.has_collapsed(predicted[TORCH.name, 1], dataset.task_of(parent.run)):
        raise UserError(
            "\nThe model itself is not clearly better than guessing here, so nothing was trained "
            "or written. Check --text-column, --label-column and --labels, or hold out more rows."
        )


def _meets_budget(study: Study, snakemake: Snakemake) -> bool:
    _make(study, snakemake, study.only_dataset.analyses.latency)
    return bool(judge_exports(study.only_dataset).query("chosen")["within_budget"].item())


def _make(study: Study, snakemake: Snakemake, *artifacts: Artifact) -> None:
    if missing := [str(study.marker(one)) for one in artifacts if not study.has(one)]:
        snakemake.make(*missing)
