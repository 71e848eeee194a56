"""What messages and titles call a study's data, models and jobs: as the user does."""

from pathlib import Path

from winning_tickets.stages.fingerprint import Stage
from winning_tickets.study.plan import Study
from winning_tickets.study.sources import DEMO


def data_name(study: Study) -> str:
    """Of one data set: its name in `datasets`, or else that of its file."""
    if study.dataset:
        return study.dataset
    first, *others = map(Path, study.config.data_paths)
    if first == Path(DEMO):
        return "the demo's tweets"
    # A file that is called train.tsv says less than its folder does.
    if first.name.casefold().startswith("train.") and first.parent.name.strip("."):
        return first.parent.name
    return first.name + (" and other files" if others else "")


def heading(study: Study, model: str, cleaning: str) -> str:
    """Above a table in the terminal."""
    text = f"{model}, {cleaning} cleaning"
    return f"{study.dataset}: {text}" if study.has_several_sets else text


def stage_name(study: Study, stage: Stage) -> str:
    """The start of its folder, with a model's own name in place of its digest."""
    name, owner = stage.stem, study.owner_of(stage)
    for model in (model for model in study.models.values() if model.path):
        name = name.replace(model.name, Path(model.label).name or model.label)
    return f"{name} ({owner.dataset})" if owner.set_name else name
