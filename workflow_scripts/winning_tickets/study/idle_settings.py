"""Settings that are given, but that the rest of the config leaves without effect."""

from collections.abc import Iterator
from functools import reduce

from winning_tickets.study.config import Config
from winning_tickets.study.plan import Study

_READING = ["text_column", "label_column", "encoding", "separator", "quoting", "sheet"]
_OF_ANY_PRUNING = ["ratios", "ranking", "embeddings", "controls", "train_fraction", "training"]


def idle_settings(study: Study) -> Iterator[str]:
    for key, reason in dict(_without_effect(study)).items():
        if _is_given(study.config, key):
            yield f"{key} has no effect, since {reason}."
    for name in sorted(study.config.cleaning_steps.keys() - set(study.config.cleanings)):
        yield f"cleaning_steps.{name} has no effect, since cleanings does not name it."


def _without_effect(study: Study) -> Iterator[tuple[str, str]]:
    config, pruning = study.config, study.config.pruning
    for key in _READING:
        if all(getattr(raw, key) is None for raw in study.splits.files):
            yield f"data.{key}", "files of this format do not use it"
    if all(raw.label for raw in study.splits.files):
        yield "data.label_column", "data.path names the class of each file"
    for split in study.splits.ready_made:
        yield f"split.{split}", f"data.path has a {split} file"
    for key, path in config.word_lists:
        if path not in config.word_list_paths.values():
            yield f"word_lists.{key}", "no cleaning has a step that reads it"

    for method in {"iterative", "gradual"} - set(pruning.methods):
        yield f"pruning.{method}", f"pruning.methods lacks {method}"
    if not pruning.ticket_methods:
        yield "pruning.rewind", "only one_shot and iterative rewind"
    if pruning.iterative and set(pruning.methods) == {"iterative"}:
        yield "pruning.ratios", "pruning.iterative sets the sparsities"
    if not study.ticket_search:
        yield from ((f"pruning.{key}", "nothing is pruned") for key in _OF_ANY_PRUNING)
    if "stability" not in study.analyses.wanted:
        yield "stability.averaging", "stability is off, or has too few seeds"
    if config.device == "cpu":
        yield from ((key, "device is cpu") for key in ("cuda_graphs", "compile"))


def _is_given(config: Config, key: str) -> bool:
    """Writing out a default is harmless."""
    *sections, name = key.split(".")
    section = reduce(getattr, sections, config)
    return bool(getattr(section, name) != type(section).model_fields[name].default)
