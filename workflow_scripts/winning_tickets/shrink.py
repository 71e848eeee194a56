"""What `winning-tickets shrink` does around its study: write the config, and hand over a model."""

import shutil
from io import StringIO
from pathlib import Path

from ruamel.yaml import YAML

from winning_tickets.analysis.deployment import judge_exports
from winning_tickets.errors import UserError
from winning_tickets.escaping import as_markdown_text
from winning_tickets.files import Json, write_bytes
from winning_tickets.jobs.new_folders import check_new_folder, new_folder
from winning_tickets.jobs.overwrites import refuse_foreign_results, refuse_overwriting
from winning_tickets.models.fetch import check_base_is_newest, name_of_newest
from winning_tickets.report.deployment_answer import deployment_answers, described
from winning_tickets.report.phrases import is_refuted
from winning_tickets.stages.file_names import MODEL_CARD
from winning_tickets.starter.data import data_settings, planned
from winning_tickets.starter.model import NamedModel
from winning_tickets.study.analyses import Shipped
from winning_tickets.study.config_files import DEFAULT_FILE
from winning_tickets.study.plan import Study
from winning_tickets.trained.model import TrainedModel

_HEADER = (
    "# Written by `winning-tickets shrink`. To go on from it: edit, then `winning-tickets run`.\n"
)
# A copy of the config as it was written, by which one that the user has edited is told.
_LAST_WRITTEN = Path(".snakemake/shrink.yaml")


def check_folders(results: Path, output: Path) -> None:
    check_new_folder(output)
    refuse_foreign_results(results.expanduser())
    if results.expanduser().resolve().is_relative_to(output.resolve()):
        raise UserError(f"The study is written to {results}. Name another --output or --results.")


def held_out_settings(options: Json, share: float | None) -> tuple[Json, Json]:
    """The options of the data, and the section `split`. Nothing is drawn from a file unasked."""
    if len(options["path"]) > 1:
        if share is not None:
            raise UserError("--held-out draws rows from FILE. Leave it out, or the held-out files.")
        return options, {}
    if share is None:
        raise UserError(
            "A verdict needs rows that the model has never trained on. Name a file of them with "
            "--validation or --test. Or, if the model has seen none of FILE, hold out a share of "
            "it, as with --held-out 0.3."
        )
    if not 0 < share < 1:
        raise UserError("--held-out takes a share above 0 and below 1, as in 0.3 for 30%.")
    return options | {"new_to_model": True}, {"split": {"validation": share / 2, "test": share / 2}}


def shrinking_study(
    model_name: str, options: Json, ratios: list[str], others: Json
) -> tuple[Study, list[str]]:
    """Writes config.yaml, and returns what to tell the user. `options` are those of the data."""
    newest = name_of_newest(model_name, Path(others["results"]).expanduser())
    model = NamedModel.of(newest, is_said_to_be_fine_tuned=True)
    if not model.head:
        raise UserError(
            f"{model_name} has no head that classifies texts, or lacks some of its weights. Name a "
            "fine-tuned model. `winning-tickets init` starts a study that fine-tunes one."
        )
    data, notes = data_settings(options, model, others.get("metric"))
    if newest != model_name:
        notes.insert(0, f"{model_name} has changed on the hub, so the study is now of {newest}.")
    pruning: Json = {"methods": ["structured"], "ratios": ratios}
    settings = {"data": data, **others, **model.as_given, "pruning": pruning}
    settings["explanations"] = {"enabled": False}
    study = planned(settings)
    pruning["ratios"] = study.config.pruning.ratios

    # An earlier release wrote only the columns that the options named. Its runs stay valid if it
    # read the same ones, which it did unless it missed a pair.
    terse = settings | {"data": options | {"task": data["task"]}}
    if (earlier := planned(terse)).keeps_earlier_defaults and (
        earlier.config.own_data.has_pairs == study.config.own_data.has_pairs
    ):
        settings, study = terse, earlier
    refuse_overwriting(study)
    check_base_is_newest(study.folder(study.models[newest]))
    _write_config(settings)
    return study, notes


def shipped_parent(study: Study) -> Shipped:
    return next(shipped for _, shipped in study.analyses.shipped if shipped.run.is_given)


def check_parent(study: Study) -> None:
    if study.task.has_collapsed(study.summary(shipped_parent(study).run)["validation"]):
        raise UserError(
            "\nThe model itself is not clearly better than guessing here, so nothing was trained "
            "or written. Check --text-column, --label-column and --labels, or hold out more rows."
        )


def hand_over(study: Study, output: Path) -> str:
    """Copies the very files that were judged and timed. Returns a line for the user."""
    (answer,) = deployment_answers(study, judge_exports(study))
    if answer.best is None:
        raise UserError(
            f"\nNothing is shown to match, so {output} was not written. Give more held-out rows, a "
            f"wider --margin or lower --ratios. {study.results}/tables/deployment.csv has every "
            "export, with its folder."
        )
    exported = study.results / answer.best["export"]
    if is_refuted(answer.best):
        raise UserError(
            f"\nThe test rows show the chosen export to be worse, so {output} was not written. "
            "Give both --validation and --test, with rows that are alike and that the model has "
            f"not seen. The export is in {exported}."
        )
    # Opening it checks that its files are whole.
    TrainedModel.open(exported)
    with new_folder(output) as folder:
        shutil.copytree(exported, folder)
        with (folder / MODEL_CARD).open("a", encoding="utf-8") as card:
            card.write(f"\n## Evidence\n\n{as_markdown_text(answer.text)}\n")
    sentences = [f"Wrote {output}: {described(answer.best)}."]
    if not answer.best["target_sparsity"]:
        sentences.append("No faster pruned model is shown to match.")
    if answer.best["verdict"] == "undecided":
        sentences.append("The test rows neither confirm nor refute its match.")
    return "\n" + " ".join([*sentences, f"Its {MODEL_CARD} shows how to run it."])


def _write_config(settings: Json) -> None:
    yaml, text = YAML(), StringIO()
    yaml.dump(settings, text)
    content = (_HEADER + text.getvalue()).encode()
    ours = [content, *([_LAST_WRITTEN.read_bytes()] if _LAST_WRITTEN.exists() else [])]
    if DEFAULT_FILE.exists() and DEFAULT_FILE.read_bytes() not in ours:
        raise UserError(
            f"This folder has a {DEFAULT_FILE} of your own, which would be overwritten. Run "
            "`shrink` in another folder, or run that config with `winning-tickets run`."
        )
    for path in (DEFAULT_FILE, _LAST_WRITTEN):
        write_bytes(path, content)
