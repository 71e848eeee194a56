"""Whether a fetched model can do what the study asks of it, known before anything trains."""

import filecmp
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace

from winning_tickets.errors import UserError
from winning_tickets.files import Json, read_optional_json
from winning_tickets.labels import label_key
from winning_tickets.models.families import FAMILIES, family_of
from winning_tickets.stages.file_names import JAMSPELL_MODEL, PIPELINE, PRETRAINED
from winning_tickets.stages.inputs import Pretrained, Tokens
from winning_tickets.study.plan import Study
from winning_tickets.tasks import TASKS, Task
from winning_tickets.text.cleanings import text_steps

# What transformers calls the classes of a model whose config.json does not name them.
_UNNAMED = {"0": "LABEL_0", "1": "LABEL_1"}


def check_model(study: Study, model: Pretrained, summary: Json) -> None:
    """`summary` has what was found when the model was fetched."""
    for one in study.sets:
        _check_for_one_set(one, model, summary)


def _check_for_one_set(study: Study, model: Pretrained, summary: Json) -> None:
    name, config = _name(model), _config(study, model)
    if study.config.own_data.has_pairs and (obstacle := summary.get("obstacle_to_pairs")):
        raise UserError(
            f"models: {name} cannot read pairs. {obstacle} "
            "Choose another model, or join the two texts in one column."
        )
    if config and is_given(study, model):
        _check_head(name, config, study.task)
        _check_pairs(name, _pipeline(study, model), study.config.own_data.has_pairs)
    for point in (p for p in study.ticket_search if p.run.tokens.model == model):
        method = point.method.name
        remedy = f"Take {method} out of pruning, or the model out of pruning.models."
        if point.run.cut and config and not family_of(SimpleNamespace(**config)):
            raise UserError(
                f"models: {point.model} is of the type {config['model_type']}, and {method} can "
                f"cut only encoders of the types {', '.join(FAMILIES)}. {remedy}"
            )
        if point.run.teacher and (obstacle := summary.get("obstacle_to_gradual")):
            raise UserError(
                f"models: {point.model} cannot be distilled, which {method} needs. {obstacle} "
                f"{remedy}"
            )


def check_classes(study: Study, model: Pretrained, task: Task) -> None:
    if is_given(study, model) and _config(study, model):
        outputs_for_classes(study, model, task)


def is_given(study: Study, model: Pretrained) -> bool:
    """Whether any run takes the model as it is, under `training.epochs: 0`."""
    return any(run.is_given and run.tokens.model == model for run in study.runs.values())


def outputs_for_classes(study: Study, model: Pretrained, task: Task) -> list[int]:
    """For each of the data's classes, the fine-tuned model's output of the same name."""
    if not task.has_classes:
        return [0]
    own = classes_of_head(_config(study, model))
    outputs = matching_outputs(own, task.classes)
    if sorted(outputs) == list(range(len(own))):
        return outputs
    in_order = ",".join(map("=".join, zip(task.classes, own, strict=False)))
    remedy = (
        "Give each of the data's labels the model's name for it, with data.labels: {OLD: NEW} "
        f"(--labels OLD=NEW,OLD=NEW for `shrink`). If both are in the same order: {in_order}"
        if len(own) == len(task.classes)
        else "The data needs rows of each of them and of no other. data.labels renames, merges "
        "and leaves out classes."
    )
    raise UserError(
        f"models: {_name(model)} has the classes {', '.join(own)}, and the data has "
        f"{', '.join(task.classes)}. {remedy}"
    )


def matching_outputs(of_head: list[str], classes: Sequence[str]) -> list[int]:
    """Each class's place among the head's, or -1. LABEL_3 is also the class 3."""
    places = list(enumerate(of_head))
    by_key = {label_key(re.sub(r"^LABEL_(?=\d+$)", "", name)): at for at, name in places}
    by_key |= {label_key(name): at for at, name in places}
    return [by_key.get(label_key(name), -1) for name in classes]


def task_of_head(config: Json) -> str:
    """The value of `data.task` that a fine-tuned model's config.json stands for."""
    known = {task.problem_type: kind for kind, task in TASKS.items()}
    guess = "regression" if len(classes_of_head(config)) == 1 else "single_label"
    return known.get(config.get("problem_type", ""), guess)


def replaced_heads(study: Study) -> Iterator[str]:
    for name, model in study.models.items():
        config = _config(study, model)
        own = (run for run in study.runs.values() if run.tokens.model == model)
        if has_head(config) and any(not (run.is_given or run.start_run) for run in own):
            classes = ", ".join(classes_of_head(config))
            yield (
                f"{name} is fine-tuned already, for {classes}. Its head is "
                "replaced by a new one, and it is trained again, which may make it worse. To take "
                "it as it is, set training.epochs: 0, and no other epochs in pruning.training."
            )


def changed_cleanings(study: Study) -> Iterator[str]:
    """An export of ours says how its text must be cleaned."""
    for tokens in dict.fromkeys(run.tokens for run in study.runs.values() if run.is_given):
        needed = cleaning_of_export(study.folder(tokens.model) / PRETRAINED)
        if needed is not None and needed != text_steps(tokens.cleaned.cleaning_steps):
            yield (
                f"{_name(tokens.model)} was trained on text that is cleaned otherwise than here. "
                f"Set cleaning_steps: {{own: [{', '.join(needed)}]}} and cleanings: [own]."
            )
        elif steps := " and ".join(_steps_with_other_lists(study, tokens)):
            yield (
                f"{_name(tokens.model)} was trained with other word lists for {steps} than this "
                "study has, which may lower its scores. Name the files of then under `word_lists`."
            )


def _steps_with_other_lists(study: Study, tokens: Tokens) -> Iterator[str]:
    here = {"jamspell": study.folder(tokens.cleaned) / JAMSPELL_MODEL}
    here |= {one.name: study.folder(one) / one.file for one in tokens.cleaned.word_lists or ()}
    for step, file in _pipeline(study, tokens.model).get("word_lists", {}).items():
        own = Path(_name(tokens.model)).expanduser() / file
        if own.exists() and here[step].exists() and not filecmp.cmp(own, here[step]):
            yield step


def cleaning_of_export(folder: Path) -> list[str] | None:
    steps = read_optional_json(folder / PIPELINE).get("cleaning_steps")
    return None if steps is None else text_steps(steps)


def held_out_assumption(ready_made: list[str]) -> str:
    """What every score of a given model rests on. `ready_made` are the splits with own files."""
    assumption = (
        "This assumes that the model was not fine-tuned on the validation or test rows. "
        "If it was, its scores and the verdicts are worthless."
    )
    if drawn := " and ".join(split for split in ("validation", "test") if split not in ready_made):
        assumption += f" The {drawn} rows were drawn from the training file."
    return assumption


def _check_head(name: str, config: Json, task: Task) -> None:
    if not has_head(config):
        raise UserError(
            f"models: {name} has no head that classifies texts, so it cannot be taken as it is. "
            "Name a fine-tuned model, or set training.epochs above 0."
        )
    kind, outputs = task_of_head(config), len(classes_of_head(config))
    # A config.json without a problem_type leaves open whether a text may have several labels.
    is_open = not config.get("problem_type") and outputs > 1 and task.has_classes
    if kind != task.kind and not is_open:
        raise UserError(
            f"models: {name} was fine-tuned for data.task: {kind}, and not {task.kind}. "
            "Set that, or set training.epochs above 0 to train a new head."
        )
    if not task.has_classes and outputs > 1:
        raise UserError(
            f"models: {name} predicts {outputs} scores, and a study has one. "
            "Set training.epochs above 0 to train a new head."
        )


def _check_pairs(name: str, pipeline: Json, has_pairs: bool) -> None:
    """Only an export of ours says whether it reads pairs."""
    if pipeline and ("pair" in pipeline) != has_pairs:
        reads, columns = ("single texts", "one column") if has_pairs else ("pairs", "two columns")
        raise UserError(
            f"models: {name} was fine-tuned on {reads}. Name {columns} in data.text_column "
            "(with a --text-column each, for `shrink`)."
        )


def _pipeline(study: Study, model: Pretrained) -> Json:
    return read_optional_json(study.folder(model) / PRETRAINED / PIPELINE)


def _config(study: Study, model: Pretrained) -> Json:
    """Empty until the model is fetched, and in a copy of the results without its files."""
    return read_optional_json(study.folder(model) / PRETRAINED / "config.json")


def has_head(config: Json) -> bool:
    return any("ForSequenceClassification" in name for name in config.get("architectures") or [])


def classes_of_head(config: Json) -> list[str]:
    names = config.get("id2label") or _UNNAMED
    return [str(names[index]) for index in sorted(names, key=int)]


def _name(model: Pretrained) -> str:
    return str(model.hub_name or model.path)
