"""What `winning-tickets shrink` does around its study: write the config, and hand over a model."""

import shutil
from io import StringIO
from pathlib import Path

from ruamel.yaml import YAML
from transformers import PreTrainedConfig

from winning_tickets.analysis.deployment import are_references, judge_exports
from winning_tickets.errors import UserError, first_line
from winning_tickets.escaping import as_markdown_text
from winning_tickets.files import Json, write_bytes
from winning_tickets.report.deployment_answer import deployment_answers, described
from winning_tickets.report.phrases import is_refuted
from winning_tickets.settings.model_names import canonical_name, is_folder
from winning_tickets.stages.file_names import MODEL_CARD
from winning_tickets.study.config import Config
from winning_tickets.study.config_files import DEFAULT_FILE
from winning_tickets.study.model_checks import cleaning_of_export, task_of_head
from winning_tickets.study.plan import Study
from winning_tickets.study.sources import find_sources
from winning_tickets.trained.export import new_folder
from winning_tickets.trained.model import TrainedModel

_HEADER = (
    "# Written by `winning-tickets shrink`. To go on from it: edit, then `winning-tickets run`.\n"
)
# A copy of the config as it was written, by which one that the user has edited is told.
_LAST_WRITTEN = Path(".snakemake/shrink.yaml")
_HELD_OUT = 0.15


def shrinking_study(model: str, data: Json, ratios: list[str], judging: Json) -> Study:
    """Writes config.yaml. `data` and `judging` have the settings that the options gave."""
    drawn = {split: _HELD_OUT for split in ("validation", "test") if split not in data["path"]}
    task = _task_of(model)
    # A config.json often leaves open whether a text may have several labels.
    if task == "single_label" and len(data.get("label_column", [])) > 1:
        task = "multi_label"
    steps = cleaning_of_export(Path(model).expanduser()) or []
    cleaning = "own" if steps else "raw"
    settings = {
        "data": data | {"task": task},
        **({"split": drawn} if drawn else {}),
        **judging,
        "cleaning_steps": {cleaning: steps},
        "cleanings": [cleaning],
        "models": [model],
        "seeds": [1],
        "training": {"epochs": 0, "batch_size": 32, "max_length": 512},
        "pruning": {"methods": ["structured"], "ratios": ratios},
        "explanations": {"enabled": False},
    }
    config = Config.check(settings, "Error")
    settings["pruning"] = {"methods": ["structured"], "ratios": config.pruning.ratios}
    study = Study(config, find_sources(config))
    _write_config(settings)
    return study


def parse_labels(labels: str) -> dict[str, str]:
    pairs = [pair.split("=") for pair in labels.split(",")]
    if any(len(pair) != 2 or not all(map(str.strip, pair)) for pair in pairs):
        raise UserError("--labels takes OLD=NEW with commas between, as in 0=NEGATIVE,1=POSITIVE.")
    return {old.strip(): new.strip() for old, new in pairs}


def hand_over(study: Study, output: Path) -> str:
    """Copies the very files that were judged and timed. Returns a line for the user."""
    (answer,) = deployment_answers(study, judge_exports(study))
    if answer.rows[are_references(answer.rows)]["validation_collapsed"].any():
        raise UserError(
            f"\nThe model itself is not clearly better than guessing here, so {output} was not "
            "written. Check --text-column, --label-column and --labels, or hold out more rows."
        )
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


def _task_of(model: str) -> str:
    place = Path(model).expanduser() if is_folder(model) else canonical_name(model)
    try:
        config, _ = PreTrainedConfig.get_config_dict(place)
    except OSError as error:
        raise UserError(
            f"{model} is no model's folder, and was not found on the Hugging Face hub "
            f"({first_line(error)}). Name a fine-tuned model."
        ) from None
    return task_of_head(config)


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
