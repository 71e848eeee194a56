"""The config that `winning-tickets shrink` writes."""

from io import StringIO
from pathlib import Path

from ruamel.yaml import YAML

from winning_tickets.autoconfig.data import data_settings, planned
from winning_tickets.autoconfig.model import NamedModel
from winning_tickets.config.files import DEFAULT_FILE
from winning_tickets.errors import UserError
from winning_tickets.files import Json, write_bytes
from winning_tickets.jobs.overwrites import refuse_overwriting
from winning_tickets.models.fetch import check_base_is_newest, name_of_newest
from winning_tickets.plan.study import Study

_HEADER = (
    "# Written by `winning-tickets shrink`. To go on from it: edit, then `winning-tickets run`.\n"
)
# A copy of the config as it was written, by which one that the user has edited is told.
_LAST_WRITTEN = Path(".snakemake/shrink.yaml")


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
    earlier, has_pairs = planned(terse).only_dataset, study.only_dataset.config.data.has_pairs
    if earlier.keeps_earlier_defaults and earlier.config.data.has_pairs == has_pairs:
        settings, study = terse, planned(terse)
    refuse_overwriting(study)
    check_base_is_newest(study.folder(study.models[newest]))
    _write_config(settings)
    return study, notes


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
