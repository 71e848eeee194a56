"""Settings that are given, but that the rest of the config leaves without effect."""

from collections.abc import Iterator
from functools import reduce

from winning_tickets.config.pruning import Pruning
from winning_tickets.config.study import DatasetConfig
from winning_tickets.config.training import TrainingSettings
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.study import Study
from winning_tickets.pruning.methods import METHODS
from winning_tickets.pruning.schedules import at_ratios

_READING = ["text_column", "label_column", "encoding", "separator", "quoting", "sheet"]
_OF_ANY_PRUNING = ["ratios", "ranking", "embeddings", "controls", "train_fraction", "training"]


def idle_settings(study: Study, dataset: DatasetPlan) -> Iterator[str]:
    for key, reason in dict(_without_effect(dataset)).items():
        if _is_given(dataset.config, key):
            yield f"{key} has no effect, since {reason}."
    if dataset.name:
        yield from _overruled(dataset, study.config.datasets[dataset.name].training)
    for name in sorted(dataset.config.cleaning_steps.keys() - set(dataset.config.cleanings)):
        yield f"cleaning_steps.{name} has no effect, since cleanings does not name it."


def learns_from_labels(dataset: DatasetPlan) -> bool:
    return any(run.trains and not run.teacher for run in dataset.runs.values())


def _overruled(dataset: DatasetPlan, own: TrainingSettings) -> Iterator[str]:
    overriding = {
        f"model_training.{name}": one for name, one in dataset.config.model_training.items()
    }
    for section, settings in (
        overriding | {"pruning.training": dataset.config.pruning.training}
    ).items():
        for key in sorted(own.model_fields_set & settings.model_fields_set):
            yield f"datasets.{dataset.name}.training.{key} is overruled where {section} applies."


def _without_effect(dataset: DatasetPlan) -> Iterator[tuple[str, str]]:
    config, pruning = dataset.config, dataset.config.pruning
    for key in _READING:
        if all(getattr(raw, key) is None for raw in dataset.splits.files):
            yield f"data.{key}", "files of this format do not use it"
    if all(raw.label for raw in dataset.splits.files):
        yield "data.label_column", "data.path names the class of each file"
    for split in sorted({"validation", "test"} - set(dataset.splits.drawn_from_training)):
        has_file = split in dataset.splits.ready_made
        yield f"split.{split}", f"data.path has a {split if has_file else 'held-out'} file"
    if not any(run.tokens.max_length for run in dataset.runs.values()):
        yield "training.max_length", "a given model reads as many tokens as its tokenizer says"
    if not (config.given_models and dataset.splits.drawn_from_training):
        yield "data.new_to_model", "no given model is judged on rows of the training file"
    if dataset.name:
        yield "data.name", "its key in datasets names it"
    if config.split.order_column is None:
        yield "split.date_order", "split.order_column is not set"
    elif len(dataset.splits.ready_made) == 2:
        yield "split.order_column", "data.path has a validation and a test file"
    if config.metric != "f1":
        yield "positive_class", "metric is not f1"
    if not any(run.teacher for run in dataset.runs.values()):
        yield "data.unlabelled", "only gradual, structured, narrow and fewer_layers learn from it"
    if not learns_from_labels(dataset):
        yield "training.class_weights", "no run learns from labels under training.epochs: 0"
    for key, path in config.word_lists:
        if path not in config.word_list_paths.values():
            yield f"word_lists.{key}", "no cleaning has a step that reads it"

    used = [method for method in METHODS if method.name in pruning.methods]
    sections = {point.run.section for point in dataset.ticket_search}
    for method in METHODS:
        # A method's own settings are in the section of its name.
        is_used = method in used or f"pruning.{method.name}" in sections
        if not is_used and method.name in Pruning.model_fields:
            yield f"pruning.{method.name}", f"pruning.methods lacks {method.name}"
    if not any(run.is_student for run in dataset.runs.values()):
        reason = "it takes pruning.student, and structured, narrow or fewer_layers"
        yield "pruning.student", "only structured, narrow and fewer_layers cut it"
        yield "pruning.tutoring", reason
    if dataset.splits.has_held_out_labels:
        yield "deployment.labelled", "the held-out rows have their labels"
    if not any(method.rewinds for method in used):
        rewinding = " and ".join(method.name for method in METHODS if method.rewinds)
        yield "pruning.rewind", f"only {rewinding} rewind"
    if not any(method.takes_criteria for method in used):
        yield "pruning.criteria", "only one_shot and iterative score weights by it"
    if not dataset.label:
        yield "pruning.transfer", "it needs two data sets or more under `datasets`"
    elif not any(method.finds_tickets for method in used):
        yield "pruning.transfer", "only the tickets of one_shot and iterative are transferred"
    if used and all(method.sparsities(pruning) != at_ratios(pruning) for method in used):
        yield "pruning.ratios", f"pruning.{used[0].name} sets the sparsities"
    if not dataset.ticket_search:
        yield from ((f"pruning.{key}", "nothing is pruned") for key in _OF_ANY_PRUNING)
    elif not dataset.analyses.mask_counts:
        yield from ((f"pruning.{key}", "no run has a mask") for key in ("ranking", "embeddings"))
    if "stability" not in dataset.analyses.wanted:
        yield "stability.averaging", "stability is off, or has too few seeds"
    if config.device == "cpu":
        yield from ((key, "device is cpu") for key in ("cuda_graphs", "compile"))


def _is_given(config: DatasetConfig, key: str) -> bool:
    """Whether the key differs from its default. Spelling out a default deserves no warning."""
    *sections, name = key.split(".")
    section = reduce(getattr, sections, config)
    return bool(getattr(section, name) != type(section).model_fields[name].default)
