"""The text of a first config, with the reason for each choice beside it."""

import textwrap
from collections.abc import Iterator
from typing import Any

from winning_tickets.autoconfig.choices import Choices
from winning_tickets.autoconfig.data import data_settings, planned
from winning_tickets.autoconfig.emoji import share_with_unknown_emoji
from winning_tickets.autoconfig.model import NamedModel
from winning_tickets.config.schema import yaml_text
from winning_tickets.data.read import read_labelled
from winning_tickets.data.split import make_splits
from winning_tickets.data.texts import text_columns
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.escaping import printable
from winning_tickets.files import Json
from winning_tickets.tasks import METRIC_NAMES

_HEADER = "# Written by `winning-tickets init`. The manual's page on the config has every key.\n"
_MOST_CLASSES_NAMED = 8
_MANY_UNKNOWN_EMOJI = 0.01
# A reason, and the settings that follow from it.
_Part = tuple[str, Json]


def first_config(
    options: Json, model_name: str, metric: str | None, margin: float | None
) -> tuple[str, str]:
    """Returns the config, and what to tell the user. `options` has what they say of the data."""
    model = NamedModel.of(model_name)
    data, notes = data_settings(options, model, metric)
    given = model.as_given if model.head else {}
    dataset = planned({"data": data, "metric": metric, "margin": margin, **given}).only_dataset
    with collected_warnings() as doubts:
        rows, _ = read_labelled(dataset.splits.files)
        distinct = rows.drop_duplicates([*text_columns(rows), "split"])
        if distinct["label"].nunique() < 2:
            raise UserError("All rows have one label. Name another column with --label-column.")
        for_given_model = bool(dataset.splits.for_given_model)
        choices = Choices(distinct, dataset.task.kind, metric, margin, for_given_model)
        parts = [
            (" ".join([_described(choices), *notes]), {"data": data}),
            *_judging(choices),
            *(_cutting(model) if model.head else _training(choices, model)),
        ]
        # A config that could not even be split is refused now.
        dataset = planned(
            {key: value for _, settings in parts for key, value in settings.items()}
        ).only_dataset
        make_splits(rows, dataset.splits, dataset.task)
    notes = [*(reason for reason, _ in parts), *(f"Warning: {doubt}" for doubt in doubts)]
    return _HEADER + "".join(map(_as_yaml, parts)), "\n".join(map(printable, notes))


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


def _cutting(model: NamedModel) -> Iterator[_Part]:
    assert model.head
    cleaned = ", with its own cleaning" if model.pipeline.get("cleaning_steps") else ""
    yield (
        f"{model.name} is fine-tuned already, for {', '.join(model.head.names)}, so it is taken as "
        f"it is{cleaned}. data.labels must give the data's labels these names, and the validation "
        "and test rows must be new to it.",
        model.as_given,
    )
    pruning = {"methods": ["structured"], "ratios": [0.5, 0.75, 0.9]}
    reason = "These shares of its layers' weights are cut out. Each model is exported and timed."
    yield reason, {"pruning": pruning, "explanations": {"enabled": False}}


def _training(choices: Choices, named: NamedModel) -> Iterator[_Part]:
    model, size = named.name, named.size
    if (share := share_with_unknown_emoji(choices.rows, model)) >= _MANY_UNKNOWN_EMOJI:
        yield (
            f"{share:.0%} of the texts have an emoji that {model} does not know, so the cleaning "
            "writes emoji as their names.",
            {"cleaning_steps": {"named_emoji": ["light", "emoji"]}, "cleanings": ["named_emoji"]},
        )
    training: Json = {"epochs": choices.epochs, "learning_rate": size.usual_rate}
    training |= {"batch_size": choices.batch_size, "max_length": choices.max_length}
    training |= {"class_weights": "balanced"} if choices.is_imbalanced else {}
    yield (
        f"A learning rate of {training['learning_rate']:g} is usual for a model as wide as "
        f"{model}. Given a list of rates, the study takes the best.",
        {"models": [model], "seeds": [1, 2, 3], "training": training},
    )
    pruning = {"methods": ["one_shot", "gradual"], "ratios": [0.5, 0.9]}
    yield (
        "The ratios are the shares to remove of the weights in the model's layers. These are about "
        f"{size.prunable_parameters / size.parameters:.0%} of it. The rest, mostly embeddings, "
        "stays. one_shot looks for lottery tickets. gradual trains three times as long, and "
        "usually keeps more of the score. For a model that is faster too, add structured, or "
        "narrow for the smallest.",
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
    """One line of YAML. It is written under a key, so that a lone value gets no end of document."""
    return yaml_text({"key": value}, on_one_line=True).strip().removeprefix("{key: ")[:-1]
