"""What messages and titles call a study's data, models and jobs: as the user does."""

from pathlib import Path

from winning_tickets.artifacts.artifact import Artifact
from winning_tickets.data.digests import DEMO
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.study import Study


def data_name(dataset: DatasetPlan) -> str:
    """Its name in `datasets`, or else that of its file."""
    if dataset.name:
        return dataset.name
    first, *others = map(Path, dataset.config.data.paths)
    if first == Path(DEMO):
        return "the demo's tweets"
    # A file that is called train.tsv says less than its folder does.
    if first.name.casefold().startswith("train.") and first.parent.name.strip("."):
        return first.parent.name
    return first.name + (" and other files" if others else "")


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
