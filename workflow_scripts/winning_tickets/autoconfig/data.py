"""The section `data` for a user's file and model: columns, pairs, the task and missing labels."""

from dataclasses import replace
from pathlib import Path

from winning_tickets.autoconfig.columns import Sample
from winning_tickets.autoconfig.model import NamedModel
from winning_tickets.config.data import Data
from winning_tickets.config.study import Config
from winning_tickets.data.headers import LABEL_HEADERS, USUAL_HEADERS, names_in
from winning_tickets.data.read import read_labelled
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.plan.study import Study
from winning_tickets.tasks import TASKS
from winning_tickets.tasks.labels import label_key, placeholders

# From this share of the rows, a label such as `-` may well be a class.
_MANY_ROWS = 0.15


def planned(settings: Json) -> Study:
    return Study.of(Config.check(settings, "Error"))


def data_settings(options: Json, model: NamedModel, metric: str | None) -> tuple[Json, list[str]]:
    """Fills in what the options leave open, and says what it took. Where in doubt, it asks."""
    # This task allows any number of label columns.
    dataset = planned({"data": options | {"task": "multi_label"}}).only_dataset
    raw, given = dataset.splits.files[0], dataset.config.data
    kinds = _possible_tasks(options, model, metric)
    if raw.format == "folder" or not Path(raw.path).expanduser().exists():
        return options | {"task": kinds[0]}, []
    with collected_warnings(raw.path):
        named = [
            c
            for c in (*_listed(given.text_column), *_listed(given.label_column))
            if isinstance(c, str)
        ]
        sample = Sample.of(replace(raw, task=None), named)
        texts, labels = (
            list(map(sample.place_of, _listed(c))) for c in (given.text_column, given.label_column)
        )
        texts = texts or _text_columns(sample, model)
        labels = labels or _label_columns(sample, texts, model, kinds)
        if given.text_column is None and len(texts) == 1:
            _refuse_half_a_pair(sample, [*texts, *labels], model)
        task = _task(sample, labels, given, kinds)
    columns = [c if len(c) > 1 else c[0] for c in sample.settings_for(texts, labels)]
    found = dict(zip(["text_column", "label_column"], columns, strict=True))
    notes = ["The texts are in the column {!r}, and the labels in {!r}.".format(*columns)]
    if given.label_column is None and (others := sample.other_labels([*texts, *labels])):
        _, names = sample.settings_for(texts, others)
        notes.append(f"These look like labels too, and --label-column chooses one: {names}.")
    data = options | found | {"task": task}
    if given.has_held_out_file:
        # Each file may have another of the usual names, which the reader finds by itself.
        for key, usual in USUAL_HEADERS.items():
            is_usual = sample.named(usual) == (texts if key == "text" else labels)
            if (
                is_usual
                and f"{key}_column" not in options
                and (key == "text" or task == "single_label")
            ):
                del data[f"{key}_column"]
    if task != "multi_label" and (unlabelled := _unlabelled(data, model)):
        data["labels"] = options.get("labels", {}) | dict.fromkeys(unlabelled)
        notes.append(
            f"Warning: {' and '.join(map(repr, unlabelled))} probably means no label, so "
            "data.labels maps it to null, and those rows are left out. To keep them, give it a "
            "name with --labels."
        )
    return data, notes


def _possible_tasks(options: Json, model: NamedModel, metric: str | None) -> list[str]:
    if "task" in options:
        return [options["task"]]
    kinds = model.head.kinds if model.head else list(TASKS)
    if model.head and len(kinds) == 1 and len(model.head.names) == 1:
        # With a metric of classes, the study's own message says what such a model lacks.
        kinds = [*kinds, "single_label"] if metric else kinds
    return [kind for kind in kinds if metric in TASKS[kind].metrics] or kinds


def _listed(columns: int | str | tuple[int | str, ...] | None) -> tuple[int | str, ...]:
    return () if columns is None else columns if isinstance(columns, tuple) else (columns,)


def _text_columns(sample: Sample, model: NamedModel) -> list[int]:
    if (trained := model.text_columns) and set(trained) <= set(names_in(sample.first)):
        return list(map(sample.place_of, trained))
    return sample.text_columns()


def _refuse_half_a_pair(sample: Sample, used: list[int], model: NamedModel) -> None:
    """Only an export of ours says whether it reads pairs, and half of a pair ruins a model."""
    if model.head and not model.pipeline and (others := sample.other_texts(used)):
        raise UserError(
            f"Column {others[0]} holds text too, and the model may have been trained on both. Name "
            f"its one column with --text-column, or give that twice for pairs. {sample.listing}"
        )


def _label_columns(
    sample: Sample, texts: list[int], model: NamedModel, kinds: list[str]
) -> list[int]:
    if model.head and "multi_label" in kinds:
        classes = [name.strip().casefold() for name in model.head.names]
        if set(classes) <= set(names_in(sample.first)):
            return list(map(sample.place_of, classes))
    likeliest = kinds[:1] if model.head else kinds
    usual = USUAL_HEADERS["label"].union(*(LABEL_HEADERS.get(kind, ()) for kind in likeliest))
    return sample.label_columns(texts, usual)


def _task(sample: Sample, labels: list[int], given: Data, kinds: list[str]) -> str:
    if len(kinds) == 1:
        return kinds[0]
    if kinds == list(TASKS):
        return sample.task(labels)
    if "multi_label" in kinds:
        return "multi_label" if sample.has_lists(labels) else kinds[0]
    keys = set(map(label_key, sample.cells(labels[0])))
    classes = {given.labels.get(key, key) for key in keys - set(placeholders(keys))} - {None}
    return "single_label" if len(classes) == 2 else "regression"


def _unlabelled(data: Json, model: NamedModel) -> list[str]:
    """The labels that mean no label, in any of the files, and that the options do not speak of."""
    study = planned({"data": data | {"task": "single_label", "labels": {}}})
    # The warnings are those of a task that may not be the data's.
    with collected_warnings():
        rows, _ = read_labelled(study.only_dataset.splits.files)
    shares = rows["label"].value_counts(normalize=True).rename(label_key)
    settled = {
        *map(label_key, [*data.get("labels", {}), *(model.head.names if model.head else [])])
    }
    found = [key for key in placeholders(shares.index) if key not in settled]
    if len(shares) - len(found) < 2:
        return []
    has_classes = data["task"] == "single_label"
    doubtful = [key for key in found if has_classes and shares[key] >= _MANY_ROWS]
    if has_classes and {"-1", "0", "1"} <= {*shares.index} - settled and "-2" not in shares:
        # GLUE and SNLI write -1 for no label, and sentiment is often -1, 0 and 1.
        doubtful += ["-1"] if shares["-1"] < _MANY_ROWS / 3 else []
    if doubtful:
        key = doubtful[0]
        raise UserError(
            f"The label {key} of {shares[key]:.1%} of the rows may be a class, or mean no label. "
            f"Say which: --labels='{key}=null' leaves those rows out, and --labels='{key}=NAME' "
            "keeps them."
        )
    return found
