"""Naming the setting that keeps a stored run out of the current study."""

import re
from typing import Any

from winning_tickets.artifacts.artifact import fingerprint
from winning_tickets.artifacts.run import Run
from winning_tickets.files import Json
from winning_tickets.plan.sources import remembered_sources
from winning_tickets.plan.study import Study

# From a key in settings.json to what users call it.
_NAMES = {
    "data.sha256": "the content of data.path",
    "cleaning_steps": "cleanings",
    "max_length": "training.max_length",
    "train_fraction": "pruning.train_fraction",
    "mask.criterion": "pruning.criteria",
    "mask.criterion.sha256": "the content of a file in pruning.criteria",
    "mask.ranking": "pruning.ranking",
    "mask.embeddings": "pruning.embeddings",
    "ramp": "pruning.gradual.ramp",
    "mask.sparsity": "the sparsity of an earlier round (pruning.ratios, iterative or methods)",
    "cut.sparsity": "the ratio before it (pruning.ratios)",
    "narrow.sparsity": "the ratio before it (pruning.ratios)",
    "narrow.width": "pruning.narrow.width",
    "without_labels": "whether a file has labels",
    "unlabelled": "data.unlabelled",
    "training.averaging": "training.averaging or stability.averaging",
    "twins_together": "keeping texts that differ only in punctuation in one split",
    "for_given_model": "leaving out held-out rows that a given model may have learnt",
    "version": "the version of a corrected artifact",
    "negation_version": "the version of the corrected step add_negated",
}
_ONE_FILE = re.compile(r"^((?:data|word_lists)\..+)\.(?:labels_)?sha256$")
_PATH_TO_A_STAGE = re.compile(r"^(mask\.source\.|start\.|teacher\.|tokens\.|cleaned\.|splits\.)*")


def why_unused(study: Study, folder: str, settings: Json) -> str:
    stem = _stem(folder)
    stored = _flatten(settings)
    if "start.mask.sparsity" in stored:
        return "this control started from pruned weights, which has been corrected"
    splits = settings["tokens"]["cleaned"]["splits"]
    if study.has_several_datasets and all(one.splits.settings != splits for one in study.datasets):
        return "datasets no longer has its data and split, or a file's content has changed"
    # The study's runs of the same model, seed, method and sparsity.
    successors = [run for run in study.possible_runs.values() if _stem(run.folder) == stem]
    if successors:
        fewest = min((_changes(stored, run) for run in successors), key=len)
        return "; ".join(fewest)

    _, model, seed, kind = stem.split("/")
    if model not in (pretrained.name for pretrained in study.used_models.values()):
        edited = ", or its folder's content has changed" if "tokens.model.sha256" in stored else ""
        digest = stored.get("tokens.model.sha256")
        paths = (
            p for p, source in remembered_sources(study.results).items() if source.sha256 == digest
        )
        return f"models no longer has {next(paths, model)}{edited}"
    if settings["seed"] not in study.seeds:
        return f"seeds no longer has {seed.removeprefix('seed')}"
    return f"pruning (as by its methods, criteria, ratios or controls) no longer asks for {kind}"


def _stem(folder: str) -> str:
    return re.sub(r"(-n?aswa)?-\w+$", "", folder)


def _changes(old: Json, run: Run) -> list[str]:
    """Each changed setting once, though every run that this one descends from repeats it."""
    new = _flatten(run.settings)
    changes: dict[str, str] = {}
    # Shortest first, so that a run's own setting is the one that is shown.
    for key in sorted(old.keys() | new.keys(), key=lambda key: (len(key), key)):
        # If one run has more rounds behind it, only their sparsities are a real difference.
        in_one_only = key.startswith("mask.source.mask.") and not (key in old and key in new)
        if old.get(key) == new.get(key) or (in_one_only and not key.endswith(".sparsity")):
            continue
        # The cut run before this one has its settings, or else is its teacher.
        if run.is_reshaped and key.startswith("start.") and not key.endswith(".sparsity"):
            continue
        setting = _PATH_TO_A_STAGE.sub("", key)
        name = _NAMES.get(setting) or _ONE_FILE.sub(r"the content of \1", setting)
        if setting in ("least_tokens", "weight_of_states"):
            name = f"{run.section if key == setting else 'pruning.tutoring'}.{setting}"
        if run.section != "training" and key.startswith("training."):
            if key == "training.patience":
                continue
            # A method's own defaults follow the parent's settings, whose change is named instead.
            of_parent = f"teacher.{key}" if run.is_reshaped else f"mask.source.{key}"
            if old.get(of_parent) != new.get(of_parent):
                continue
            name = name.replace("training.", f"{run.section}.")
        if key.endswith("tokens.max_length") and key not in new:
            changes[name] = "a given model now reads texts with its own length and special tokens"
        changes.setdefault(
            name, f"{name} changed from {_show(old.get(key))} to {_show(new.get(key))}"
        )
    return list(changes.values())


def _flatten(settings: Json, prefix: str = "") -> Json:
    flat: Json = {}
    for key, value in settings.items():
        if key == "unlabelled":
            # Its other settings are those of the run's own tokens.
            flat[prefix + key] = f"files with the digest {fingerprint(value['files'])}"
        elif isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            # Raw files or word lists.
            for item in value:
                name = item.get("split") or item.get("label") or item["name"]
                flat |= _flatten(item, f"{prefix}{key}.{name}.")
        else:
            flat[prefix + key] = value
    if f"{prefix}training.epochs" in flat:
        flat.setdefault(f"{prefix}training.batches", "by_length")
    return flat


def _show(value: Any) -> str:
    if value is None:
        return "none"
    return f"{value:.8}" if re.fullmatch("[0-9a-f]{64}", str(value)) else str(value)
