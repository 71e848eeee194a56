"""Messages name keys of the config. A command that has no config names its options instead."""

import re

from winning_tickets.config.data import Data, Split
from winning_tickets.config.pruning import Pruning
from winning_tickets.config.schema import Section
from winning_tickets.config.sections import Deployment
from winning_tickets.config.training import TrainingSettings

_SECTIONS: dict[str, type[Section]] = {"data": Data, "split": Split, "training": TrainingSettings}
_SECTIONS |= {"pruning": Pruning, "deployment": Deployment}
_KEYS = [f"{name}.{key}" for name, section in _SECTIONS.items() for key in section.model_fields]
_ANY_KEY = re.compile(
    rf"\b({'|'.join(map(re.escape, _KEYS))}|positive_class)\b|`(models|seeds|results)`"
)
_OF_SHRINK = {
    r"Config error: ": "Error: ",
    r"\bmodels: ": "",
    r" \([^()]*(for `shrink`|in a command)\)": "",
    r"`results` in the config, or with (--results) for `shrink`": r"\1",
    r"data\.path\.(validation|test)": r"--\1",
    r"data\.path: ": "",
    r"data\.(labels|unlabelled)\b": r"--\1",
    r"pruning\.(?:narrow\.)?(ratios|student)\b": r"--\1",
    r"deployment\.labelled": "--labelled",
    r"deployment\.max_milliseconds": "--max-ms",
    r"deployment\.max_megabytes": "--max-mb",
    r"set `device: cpu`, or ": "",
    r"`metric`|\bmetric:": "--metric",
    r"\bmargin:": "--margin:",
    r"(?:, or f1 with positive_class: .*?)(?=\. )": "",
    r"split\.validation and split\.test, or check split": "--held-out",
}


def as_options(message: str) -> str:
    """A reader's message, where data.task becomes --task."""
    message = re.sub(r"; or, for one file a class[^.]+\.path[^.]+", "", message)
    keys = r"data\.(\w+_column|task|encoding|separator|quoting|sheet):?"
    return re.sub(keys, lambda key: "--" + key[1].replace("_", "-"), message)


def as_options_of_shrink(message: str) -> str:
    """Advice that no option can follow is left out."""
    message = re.sub(r"data\.labels: \{(.*?)\}", _as_labels_option, as_options(message))
    for key, option in _OF_SHRINK.items():
        message = re.sub(key, option, message)
    return "\n".join(map(_without_other_keys, message.split("\n")))


def _as_labels_option(renames: re.Match[str]) -> str:
    return "--labels " + re.sub("['\"]", "", renames[1]).replace(": ", "=").replace(", ", ",")


def _without_other_keys(line: str) -> str:
    cause, *others = re.split(r"(?<=\.) (?=[A-Z])", line)
    return " ".join([cause, *(sentence for sentence in others if not _ANY_KEY.search(sentence))])
