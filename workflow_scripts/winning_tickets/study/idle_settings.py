"""Settings that are given, but that the rest of the config leaves without effect."""

from collections.abc import Iterator
from functools import reduce

from winning_tickets.pruning.methods import METHODS
from winning_tickets.pruning.schedules import at_ratios
from winning_tickets.pruning.settings import Pruning
from winning_tickets.study.config import Config
from winning_tickets.study.plan import Study

_READING = ["text_column", "label_column", "encoding", "separator", "quoting", "sheet"]
_OF_ANY_PRUNING = ["ratios", "ranking", "embeddings", "controls", "train_fraction", "training"]


def idle_settings(study: Study) -> Iterator[str]:
    for key, reason in dict(_without_effect(study)).items():
        if _is_given(study.config, key):
            yield f"{key} has no effect, since {reason}."
    yield from _overruled_settings_of_a_set(study)
    for name in sorted(study.config.cleaning_steps.keys() - set(study.config.cleanings)):
        yield f"cleaning_steps.{name} has no effect, since cleanings does not name it."


def learns_from_labels(study: Study) -> bool:
    return not all(run.is_given or run.teacher for run in study.runs.values())


def _overruled_settings_of_a_set(study: Study) -> Iterator[str]:
    if not (study.within and study.dataset):
        return
    own = study.within.config.datasets[study.dataset].training.model_fields_set
    overriding = {
        f"model_training.{name}": one for name, one in study.config.model_training.items()
    }
    for section, settings in (
        overriding | {"pruning.training": study.config.pruning.training}
    ).items():
        for key in sorted(own & settings.model_fields_set):
            yield f"datasets.{study.dataset}.training.{key} is overruled where {section} applies."


def _without_effect(study: Study) -> Iterator[tuple[str, str]]:
    config, pruning = study.config, study.config.pruning
    for key in _READING:
        if all(getattr(raw, key) is None for raw in study.splits.files):
            yield f"data.{key}", "files of this format do not use it"
    if all(raw.label for raw in study.splits.files):
        yield "data.label_column", "data.path names the class of each file"
    for split in sorted({"validation", "test"} - set(study.splits.drawn_from_training)):
        has_file = split in study.splits.ready_made
        yield f"split.{split}", f"data.path has a {split if has_file else 'held-out'} file"
    if not any(run.tokens.max_length for run in study.runs.values()):
        yield "training.max_length", "a given model reads as many tokens as its tokenizer says"
    if not (config.given_models and study.splits.drawn_from_training):
        yield "data.new_to_model", "no given model is judged on rows of the training file"
    if config.split.order_column is None:
        yield "split.date_order", "split.order_column is not set"
    elif len(study.splits.ready_made) == 2:
        yield "split.order_column", "data.path has a validation and a test file"
    if config.metric != "f1":
        yield "positive_class", "metric is not f1"
    if not learns_from_labels(study):
        yield "training.class_weights", "no run learns from labels under training.epochs: 0"
    for key, path in config.word_lists:
        if path not in config.word_list_paths.values():
            yield f"word_lists.{key}", "no cleaning has a step that reads it"

    used = [method for method in METHODS if method.name in pruning.methods]
    is_cut = any(point.run.cut for point in study.ticket_search)
    for method in METHODS:
        # A method's own settings are in the section of its name.
        is_used = method in used or (method.name == "structured" and is_cut)
        if not is_used and method.name in Pruning.model_fields:
            yield f"pruning.{method.name}", f"pruning.methods lacks {method.name}"
    if not any(method.rewinds for method in used):
        rewinding = " and ".join(method.name for method in METHODS if method.rewinds)
        yield "pruning.rewind", f"only {rewinding} rewind"
    if not any(method.takes_criteria for method in used):
        yield "pruning.criteria", "only one_shot and iterative score weights by it"
    if not study.has_several_sets:
        yield "pruning.transfer", "it needs two data sets or more under `datasets`"
    elif not any(method.finds_tickets for method in used):
        yield "pruning.transfer", "only the tickets of one_shot and iterative are transferred"
    if used and all(method.sparsities(pruning) != at_ratios(pruning) for method in used):
        yield "pruning.ratios", f"pruning.{used[0].name} sets the sparsities"
    if not study.ticket_search:
        yield from ((f"pruning.{key}", "nothing is pruned") for key in _OF_ANY_PRUNING)
    elif not study.analyses.mask_counts:
        yield from ((f"pruning.{key}", "no run has a mask") for key in ("ranking", "embeddings"))
    if "stability" not in study.analyses.wanted:
        yield "stability.averaging", "stability is off, or has too few seeds"
    if config.device == "cpu":
        yield from ((key, "device is cpu") for key in ("cuda_graphs", "compile"))


def _is_given(config: Config, key: str) -> bool:
    """Whether the key differs from its default. Spelling out a default deserves no warning."""
    *sections, name = key.split(".")
    section = reduce(getattr, sections, config)
    return bool(getattr(section, name) != type(section).model_fields[name].default)
