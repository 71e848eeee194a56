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
    r"|data(sets?)?|raw|clean(ed)?|full|all|final|input|files?|downloads|desktop|documents|tmp|v?\d*",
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
    # A home folder has its user's name, which must not get into a paper.
    folders = [p.parent.name * (p.parent.parent.name not in ("home", "Users")) for p in paths]
    return _shared_words(stems) or _shared_words(folders)


def _shared_words(names: list[str]) -> str:
    """Those of the first name that all have, unless none of them says anything."""
    first, *others = (re.findall(r"[^\s_.~-]+", name) for name in names)
    shared = [word for word in first if all(word in other for other in others)]
    if all(map(_SAY_NOTHING.fullmatch, shared)):
        return ""
    name = shared[0] + "".join(("-" if f"-{w}" in names[0] else " ") + w for w in shared[1:])
    return re.sub(r"(?i)^train(ing)? |[ -]train(ing)?$", "", name)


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
