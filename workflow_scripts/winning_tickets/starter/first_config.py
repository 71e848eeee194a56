"""The text of a first config, with the reason for each choice beside it."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from winning_tickets.data.read import read_labelled
from winning_tickets.data.split import make_splits
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.escaping import printable
from winning_tickets.files import Json
from winning_tickets.starter.choices import Choices, model_config
from winning_tickets.starter.columns import Sample
from winning_tickets.study.config import Config
from winning_tickets.study.model_checks import classes_of_head, has_head
from winning_tickets.study.model_sizes import BERT_BASE, ModelSize
from winning_tickets.study.plan import Study
from winning_tickets.study.sources import find_sources
from winning_tickets.tasks.task import METRIC_NAMES
from winning_tickets.texts import text_columns

_HEADER = "# Written by `winning-tickets init`. The manual's page on the config has every key.\n"
_MOST_CLASSES_NAMED = 8
# A reason, and the settings that follow from it.
_Part = tuple[str, Json]


def first_config(
    data: Json, model: str, metric: str | None, margin: float | None
) -> tuple[str, str]:
    """Returns the config, and what to tell the user. `data` has what the options say of it."""
    data, columns_note = _with_columns(data, model)
    study = _study({"data": data, "models": [model], "metric": metric, "margin": margin})
    with collected_warnings() as doubts:
        rows, _ = read_labelled(study.splits.files)
        distinct = rows.drop_duplicates([*text_columns(rows), "split"])
        if distinct["label"].nunique() < 2:
            raise UserError("All rows have one label. Name another column with --label-column.")
        choices = Choices(distinct, study.task.kind, metric, margin)
        parts = [
            (f"{_described(choices)} {columns_note}".strip(), {"data": data}),
            *_judging(choices),
            *_training(choices, model),
        ]
        # A config that could not even be split is refused now.
        study = _study({key: value for _, settings in parts for key, value in settings.items()})
        make_splits(rows, study.splits.split, study.splits.ready_made, study.task)
    notes = [*(reason for reason, _ in parts), *(f"Warning: {doubt}" for doubt in doubts)]
    return _HEADER + "".join(map(_as_yaml, parts)), "\n".join(map(printable, notes))


def _study(settings: Json) -> Study:
    config = Config.check(settings, "Error")
    return Study(config, find_sources(config))


def _with_columns(data: Json, model: str) -> tuple[Json, str]:
    """Fills in the columns and the task that the options leave open, and says what it took."""
    study = _study({"data": data | {"task": "multi_label"}, "models": [model]})
    raw, given = study.splits.files[0], study.config.own_data
    if raw.format == "folder" or not Path(raw.path).expanduser().exists():
        return data, ""
    with collected_warnings(raw.path):
        sample = Sample.of(replace(raw, task=None))
        texts = list(map(sample.place_of, _listed(given.text_column))) or sample.text_columns()
        labels = list(map(sample.place_of, _listed(given.label_column)))
        labels = labels or sample.label_columns(texts)
        task = data.get("task") or sample.task(labels)
    columns = [c if len(c) > 1 else c[0] for c in sample.settings_for(texts, labels)]
    found = dict(zip(["text_column", "label_column"], columns, strict=True))
    note = "The texts are in the column {text_column!r}, and the labels in {label_column!r}."
    note = note.format(**found)
    if given.label_column is None and (others := sample.other_labels([*texts, *labels])):
        _, names = sample.settings_for(texts, others)
        note += f" These look like labels too, and --label-column chooses one: {names}."
    return data | found | {"task": task}, note


def _listed(columns: int | str | tuple[int | str, ...] | None) -> list[int | str]:
    return [] if columns is None else list(columns) if isinstance(columns, tuple) else [columns]


def _described(choices: Choices) -> str:
    texts = "pairs of texts" if len(text_columns(choices.rows)) > 1 else "texts"
    found = f"Found {len(choices.rows):,} distinct {texts}"
    if not choices.task.has_classes:
        low, high = choices.rows["label"].agg(["min", "max"])
        return f"{found}, with scores from {low:g} to {high:g}."
    shares = sorted(choices.shares.items(), key=lambda pair: -pair[1])
    named = ", ".join(f"{name} ({share:.1%})" for name, share in shares[:_MOST_CLASSES_NAMED])
    named += " and others" if len(shares) > _MOST_CLASSES_NAMED else ""
    how_many = "one" if choices.kind == "single_label" else "any"
    found = f"{found}, each with {how_many} of {len(shares)} classes: {named}."
    if rare := ", ".join(choices.rare_classes):
        found += f" These have fewer than {choices.min_class_rows} rows, and are left out: {rare}."
    return found


def _judging(choices: Choices) -> Iterator[_Part]:
    metric, margin = METRIC_NAMES[choices.task.metric], choices.margin
    reason = f"Models are judged by {metric}."
    if choices.is_imbalanced and not choices.given_metric:
        reason = f"The classes are imbalanced, so the metric is {metric}, where each counts alike."
    yield reason, {"metric": choices.task.metric}

    reason = (
        f"A pruned model matches if it is shown to lose less than {margin:g} in {metric}. That "
        f"needs about {choices.rows_needed(margin):,} validation rows and as many test rows."
    )
    if choices.rows_needed(margin) > choices.most_held_out:
        reason += " The data has too few, so expect undecided verdicts."
    elif not choices.given_margin and margin > 0.01:
        reason += f" The usual margin of 0.01 would need {choices.rows_needed(0.01):,} of each."
    yield reason, {"margin": margin, **({"split": choices.split} if choices.split else {})}


def _training(choices: Choices, model: str) -> Iterator[_Part]:
    config = model_config(model)
    training: Json = {"batch_size": choices.batch_size, "max_length": choices.max_length}
    if has_head(config):
        yield (
            f"{model} is fine-tuned already, for {', '.join(classes_of_head(config))}, so it is "
            "taken as it is. data.labels must give the data's labels these names, and the "
            "validation and test rows must be new to it.",
            {"models": [model], "seeds": [1], "training": {"epochs": 0, **training}}
            | {"cleaning_steps": {"raw": []}, "cleanings": ["raw"]},
        )
        pruning: Json = {"methods": ["structured"], "ratios": [0.5, 0.75, 0.9]}
        reason = "It is cut to these shares of its layers' weights, exported and timed."
        yield reason, {"pruning": pruning, "explanations": {"enabled": False}}
        return
    size = ModelSize.of_config(config) or BERT_BASE
    training = {"epochs": choices.epochs, "learning_rate": size.usual_rate, **training}
    training |= {"class_weights": "balanced"} if choices.is_imbalanced else {}
    yield (
        f"A learning rate of {training['learning_rate']:g} is usual for a model as wide as "
        f"{model}. Given a list of rates, the study takes the best.",
        {"models": [model], "seeds": [1, 2, 3], "training": training},
    )
    pruning = {"methods": ["one_shot", "gradual"], "ratios": [0.5, 0.9]}
    yield (
        "The ratios are shares of the weights in the model's layers, which are about "
        f"{size.prunable_parameters / size.parameters:.0%} of it. The rest, mostly embeddings, "
        "stays. one_shot looks for lottery tickets. gradual trains three times as long, and "
        "usually keeps more of the score. For a model that is faster too, add structured.",
        {"pruning": pruning | {"controls": ["random_mask"]}},
    )
    yield (
        "Explanations are made for 20 test rows, since they are slow without a GPU.",
        {"explanations": {"rows": 20}, "stability": {"rows": 20}},
    )


def _as_yaml(part: _Part) -> str:
    reason, settings = part
    lines = ["", *(f"# {line}" for line in textwrap.wrap(printable(reason), 98))]
    for key, value in settings.items():
        if isinstance(value, dict) and len(value) > 2:
            lines += [f"{key}:", *(f"  {name}: {_flow(inner)}" for name, inner in value.items())]
        else:
            lines.append(f"{key}: {_flow(value)}")
    return "\n".join(lines) + "\n"


def _flow(value: Any) -> str:
    """One line of YAML."""
    text, yaml = StringIO(), YAML(typ="safe", pure=True)
    yaml.default_flow_style, yaml.width = True, 10**6
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    # Under a key, so that a lone value gets no end of document.
    yaml.dump({"key": value}, text)
    return text.getvalue().strip().removeprefix("{key: ").removesuffix("}")
