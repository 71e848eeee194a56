"""What messages and titles call a study's data, models and jobs: as the user does."""

import re
from pathlib import Path

from winning_tickets.artifacts.artifact import Artifact
from winning_tickets.data.digests import DEMO
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.study import Study

# Words in the names of files and folders that fit any data.
_SAY_NOTHING = re.compile(
    r"train(ing)?|val(id|idation)?|dev|test|eval|pos(itive)?|neg(ative)?|texts?|(un)?label(l?ed|s)?"
    r"|data(sets?)?|raw|full|all|final|input|files?|downloads|tmp|v?\d*",
    re.IGNORECASE,
)


def data_name(dataset: DatasetPlan) -> str:
    """The name that the config gives it, or else what its files or their folder are called.

    It is empty where these say nothing, as with data/train.csv.
    """
    if given := dataset.name or dataset.config.data.name:
        return given
    paths = list(map(Path, dataset.config.data.paths))
    if paths == [Path(DEMO)]:
        return "the demo's tweets"
    stems = [re.sub(r"(\.[a-zA-Z]\w{1,6})?(\.gz)?$", "", path.name, count=1) for path in paths]
    return _shared_words(stems) or _shared_words([path.parent.name for path in paths])


def _shared_words(names: list[str]) -> str:
    """Of the first name, those that all have and that say something."""
    first, *others = (re.findall(r"-?[^\s_.~-]+", name) for name in names)
    shared = {word.lstrip("-") for word in first}.intersection(
        *({word.lstrip("-") for word in other} for other in others)
    )
    name = ""
    for word in first:
        bare = word.lstrip("-")
        # A number belongs to the word before it, as in SST-2.
        if bare in shared and ((name and bare.isdigit()) or not _SAY_NOTHING.fullmatch(bare)):
            name += word if word != bare else f" {word}"
    return name.lstrip(" -")


def heading(dataset: DatasetPlan, model: str, cleaning: str) -> str:
    """Above a table in the terminal."""
    text = f"{model}, {cleaning} cleaning"
    return f"{dataset.name}: {text}" if dataset.label else text


def artifact_name(study: Study, artifact: Artifact) -> str:
    """The start of its folder, with a model's own name in place of its digest."""
    name, owner = artifact.stem, study.dataset_of(artifact)
    for model in (model for model in study.used_models.values() if model.path):
        name = name.replace(model.name, Path(model.label).name or model.label)
    return f"{name} ({owner.name})" if owner.label else name
