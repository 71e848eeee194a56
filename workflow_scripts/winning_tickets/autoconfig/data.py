"""The section `data` for a user's file and model: columns, pairs, the task and missing labels."""

from dataclasses import replace
from pathlib import Path

from winning_tickets.autoconfig.columns import Sample, refuse_half_a_pair
from winning_tickets.autoconfig.model import NamedModel
from winning_tickets.autoconfig.unlabelled import NO_COLUMN, TextFile
from winning_tickets.config.data import Data
from winning_tickets.config.study import Config
from winning_tickets.config.values import listed
from winning_tickets.data.headers import LABEL_HEADERS, USUAL_HEADERS, names_in
from winning_tickets.data.read import read_labelled
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.study import Study
from winning_tickets.tasks import TASKS
from winning_tickets.tasks.labels import label_key, placeholders

# From this share of the rows, a label such as `-` may well be a class.
_MANY_ROWS = 0.15


def planned(settings: Json) -> Study:
    return Study.of(Config.check(settings, "Error"))


def _to_read(data: Json) -> DatasetPlan:
    """A plan that serves only to read the files. Under 0 epochs, they need no labels."""
    return planned({"data": data, "training": {"epochs": 0}}).only_dataset


def settings_of_any_files(
    options: Json, model: NamedModel, metric: str | None
) -> tuple[Json, list[str]]:
    """As `data_settings`, where a file may lack labels. `options` name a file for each split."""
    given = _to_read(options | {"task": "multi_label"}).config.data
    files = {split: TextFile(path, given, model) for split, path in options["path"].items()}
    lacking = {split: file for split, file in files.items() if not file.has_labels()}
    more = [TextFile(file.path, given, model) for file in given.unlabelled]
    if "train" not in lacking and "multi_label" not in _possible_tasks(options, model, metric)[:1]:
        # Its rows without a label would be dropped.
        more += [files["train"]] if files["train"].is_mostly_blank() else []

    data = {key: value for key, value in options.items() if key != "unlabelled"}
    readings = {split: {"texts": file.path} | file.reading() for split, file in lacking.items()}
    data["path"] = options["path"] | readings
    notes = [f"{file.path} is read as texts without labels." for file in lacking.values()]
    pair = next((own["text_column"] for own in readings.values() if _is_pair(own)), None)
    if len(lacking) < len(files):
        both = {"text_column": pair} if pair else {}
        data, of_labels = data_settings(both | data, model, metric)
        notes += of_labels
    else:
        _refuse_missing_column(given)
        kept = {key: data[key] for key in ("path", "labels", "new_to_model") if key in data}
        data = kept | {"task": _possible_tasks(options, model, metric)[0]}
        data |= {"text_column": pair} if pair else {}
        if model.head and len(model.head.kinds) > 1 and "task" not in options:
            notes.append(f"The task is taken to be {data['task']}. --task names another.")
    if more:
        data["unlabelled"] = [{"path": file.path} | file.reading() for file in more]
    return data, notes


def _is_pair(reading: Json) -> bool:
    return isinstance(reading.get("text_column"), list)


def _refuse_missing_column(given: Data) -> None:
    """A mistyped name must not pass for a file without labels."""
    if given.label_column not in (None, NO_COLUMN):
        raise UserError(
            f"No file has labels in the column {given.label_column}. Check --label-column or, if "
            "the texts have no labels, leave it out."
        )


def data_settings(options: Json, model: NamedModel, metric: str | None) -> tuple[Json, list[str]]:
    """Fills in what the options leave open, and says what it took. Where in doubt, it asks."""
    # This task allows any number of label columns.
    dataset = _to_read(options | {"task": "multi_label"})
    raw = next(raw for raw in dataset.splits.files if not raw.without_labels)
    given = dataset.config.data
    kinds = _possible_tasks(options, model, metric)
    if raw.format == "folder" or not Path(raw.path).expanduser().exists():
        return options | {"task": kinds[0]}, []
    with collected_warnings(raw.path):
        named = [
            c
            for c in (*listed(given.text_column), *listed(given.label_column))
            if isinstance(c, str)
        ]
        sample = Sample.of(replace(raw, task=None), named)
        texts, labels = (
            list(map(sample.place_of, listed(c))) for c in (given.text_column, given.label_column)
        )
        texts = texts or sample.text_columns(model.text_columns)
        labels = labels or _label_columns(sample, texts, model, kinds)
        if given.text_column is None and len(texts) == 1:
            refuse_half_a_pair(sample, texts, labels, model)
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
    if task != "multi_label" and (unlabelled := _placeholders(data, model)):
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


def _placeholders(data: Json, model: NamedModel) -> list[str]:
    """The labels that mean no label, in any of the files, and that the options do not speak of."""
    dataset = _to_read(data | {"task": "single_label", "labels": {}})
    # The warnings are those of a task that may not be the data's.
    with collected_warnings():
        rows, _ = read_labelled(dataset.splits.files)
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
