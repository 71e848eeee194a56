"""Whether a fetched model can do what the study asks of it, known before anything trains."""

import filecmp
import math
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

from winning_tickets.artifacts.file_names import JAMSPELL_MODEL, PIPELINE, PRETRAINED
from winning_tickets.artifacts.inputs import Pretrained, Tokens
from winning_tickets.cleaning.cleanings import text_steps
from winning_tickets.config.pruning import TWO_OF_FOUR, check_two_of_four
from winning_tickets.errors import UserError
from winning_tickets.files import Json, read_optional_json
from winning_tickets.models.families import FAMILIES, family_of
from winning_tickets.models.files import ADAPTER_CONFIG
from winning_tickets.models.heads import Head, names_a_classifier
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.model_sizes import SMALL_STUDENT, ModelSize
from winning_tickets.plan.study import Study
from winning_tickets.pruning.cuts import Narrowed
from winning_tickets.tasks import SingleLabel, Task


def check_model(study: Study, model: Pretrained, summary: Json) -> None:
    """`summary` has what was found when the model was fetched."""
    if ADAPTER_CONFIG in summary.get("files", []):
        raise UserError(
            f"models: an earlier release fetched {model.source} and ignored its LoRA adapter, so "
            "its runs are of another model. Give `results` a new folder."
        )
    for dataset in study.datasets:
        _check_for_one_set(dataset, model, summary)


def _check_for_one_set(dataset: DatasetPlan, model: Pretrained, summary: Json) -> None:
    name, config = model.source, _config(dataset, model)
    if dataset.config.data.has_pairs and (obstacle := summary.get("obstacle_to_pairs")):
        raise UserError(
            f"models: {name} cannot read pairs. {obstacle} "
            "Choose another model, or join the two texts in one column."
        )
    if config and is_taken_as_it_is(dataset, model):
        _check_head(name, config, summary, dataset.task)
        _check_pairs(name, _pipeline(dataset, model), dataset.config.data.has_pairs)
    for point in (p for p in dataset.ticket_search if p.run.tokens.model == model):
        method = point.method.name
        remedy = f"Take {method} out of pruning, or the model out of pruning.models."
        if point.run.is_reshaped and config and not family_of(SimpleNamespace(**config)):
            found = f"is of the type {config['model_type']}, and {method} can cut only encoders of"
            found += f" the types {', '.join(FAMILIES)}."
            if model == dataset.student:
                raise UserError(f"pruning.student: {name} {found} Name one of those.")
            raise UserError(
                f"models: {point.model} {found} Name one in pruning.student, such as "
                f"{SMALL_STUDENT}, which is then taught and cut in its place."
            )
        if isinstance(start := point.run.start, Narrowed) and start.width and config:
            _check_width(start.width, start.sparsity, name, config)
        if point.run.mask and point.run.mask.ranking == TWO_OF_FOUR:
            check_two_of_four(point.model, summary.get("obstacle_to_two_of_four"))
        imitates_states = point.run.teacher and not point.run.is_student
        if imitates_states and (obstacle := summary.get("obstacle_to_gradual")):
            raise UserError(
                f"models: {point.model} cannot be distilled, which {method} needs. {obstacle} "
                f"{remedy}"
            )


def _check_width(width: int, ratio: float, model: str, config: Json) -> None:
    size, family = ModelSize.of_config(config), FAMILIES[config["model_type"]]
    if not size:
        return
    if width > size.width:
        raise UserError(
            f"pruning.narrow.width: {width} is more than the {size.width} of {model}. "
            "Lower it, or leave it out."
        )
    neurons = config.get(family.neurons_key, 4 * size.width)
    left, whole = (4 * own**2 + 2 * own * neurons for own in (width, size.width))
    if ratio < (least := 1 - left / whole) - 1e-9:
        raise UserError(
            f"pruning.narrow.width: {width} alone cuts more out of {model} than the ratio "
            f"{ratio:g}. Give pruning.ratios of {math.ceil(100 * least) / 100:g} or more, "
            "or leave the width out."
        )


def is_taken_as_it_is(dataset: DatasetPlan, model: Pretrained) -> bool:
    """Whether any run takes the model as it is, under `training.epochs: 0`."""
    return any(not run.trains and run.tokens.model == model for run in dataset.runs.values())


def head_of(dataset: DatasetPlan, model: Pretrained) -> Head:
    return Head.of(_config(dataset, model))


def check_classes(dataset: DatasetPlan, model: Pretrained, task: Task) -> None:
    if is_taken_as_it_is(dataset, model) and _config(dataset, model):
        task_of_given_model(dataset, model, task)


def task_of_given_model(dataset: DatasetPlan, model: Pretrained, task: Task) -> Task:
    """The data's task, with any further classes of the model, which it may predict after all."""
    head = head_of(dataset, model)
    own, outputs = head.classes(task), head.outputs_for(task)
    absent = [name for output, name in enumerate(own) if output not in outputs]
    # Other models' predictions would have fewer classes, and could not be combined with these.
    teachers = {run.first_teacher for run in dataset.runs.values()}
    is_alone = all(not run.trains and run.tokens.model == model for run in teachers)
    may_lack_classes = is_alone and (isinstance(task, SingleLabel) or not task.classes)
    if len({*outputs} - {-1}) == len(outputs) and (may_lack_classes or not absent):
        return task.with_classes([*task.classes, *absent])
    remedy = (
        "Give each of the data's labels the model's name for it, with data.labels: {OLD: NEW} "
        "(--labels OLD=NEW,OLD=NEW for `shrink`)."
    )
    if len(own) == len(task.classes) and isinstance(task, SingleLabel):
        in_order = ",".join(map("=".join, zip(task.classes, own, strict=True)))
        remedy += f" If both are in the same order: {in_order}"
    elif len(own) < len(task.classes) or (len(own) > len(task.classes) and not may_lack_classes):
        remedy = (
            "The data needs rows of each of them and of no other. data.labels renames, merges "
            "and leaves out classes."
        )
    raise UserError(
        f"models: {model.source} has the classes {', '.join(own)}, and the data has "
        f"{', '.join(task.classes)}. {remedy}"
    )


def replaced_heads(dataset: DatasetPlan) -> Iterator[str]:
    for name, model in dataset.models.items():
        config = _config(dataset, model)
        own = (run for run in dataset.runs.values() if run.tokens.model == model)
        if _has_head(config, read_optional_json(dataset.marker(model))) and any(
            run.trains and not run.start_run for run in own
        ):
            classes = ", ".join(Head.of(config).names)
            yield (
                f"{name} is fine-tuned already, for {classes}. Its head is "
                "replaced by a new one, and it is trained again, which may make it worse. To take "
                "it as it is, set training.epochs: 0, and no other epochs in pruning.training."
            )


def changed_cleanings(dataset: DatasetPlan) -> Iterator[str]:
    """An export of ours says how its text must be cleaned."""
    for tokens in dict.fromkeys(run.tokens for run in dataset.runs.values() if not run.trains):
        needed = cleaning_of_export(dataset.folder(tokens.model) / PRETRAINED)
        if needed is not None and needed != text_steps(tokens.cleaned.cleaning_steps):
            yield (
                f"{tokens.model.source} was trained on text that is cleaned otherwise than here. "
                f"Set cleaning_steps: {{own: [{', '.join(needed)}]}} and cleanings: [own]."
            )
        elif steps := " and ".join(_steps_with_other_lists(dataset, tokens)):
            yield (
                f"{tokens.model.source} was trained with other word lists for {steps} than this "
                "study has, which may lower its scores. Name the files of then under `word_lists`."
            )


def _steps_with_other_lists(dataset: DatasetPlan, tokens: Tokens) -> Iterator[str]:
    here = {"jamspell": dataset.folder(tokens.cleaned) / JAMSPELL_MODEL}
    here |= {one.name: dataset.folder(one) / one.file for one in tokens.cleaned.word_lists or ()}
    for step, file in _pipeline(dataset, tokens.model).get("word_lists", {}).items():
        own = Path(tokens.model.source).expanduser() / file
        if own.exists() and here[step].exists() and not filecmp.cmp(own, here[step]):
            yield step


def cleaning_of_export(folder: Path) -> list[str] | None:
    steps = read_optional_json(folder / PIPELINE).get("cleaning_steps")
    return None if steps is None else text_steps(steps)


def _check_head(name: str, config: Json, summary: Json, task: Task) -> None:
    if not _has_head(config, summary):
        raise UserError(
            f"models: {name} has no head that classifies texts, so it cannot be taken as it is. "
            "Name a fine-tuned model, or set training.epochs above 0."
        )
    head = Head.of(config)
    if task.kind not in head.kinds:
        remedy = "Set that, or set training.epochs above 0 to train a new head."
        if head.has_one_logit_for(task):
            remedy += (
                " If its output is the logit of a class, take problem_type out of config.json."
            )
        raise UserError(
            f"models: {name} was fine-tuned for data.task: {head.kinds[0]}, and not {task.kind}. "
            f"{remedy}"
        )
    if not task.has_classes and len(head.names) > 1:
        raise UserError(
            f"models: {name} predicts {len(head.names)} scores, and a study has one. "
            "Set training.epochs above 0 to train a new head."
        )


def _has_head(config: Json, summary: Json) -> bool:
    """By its weights. A summary that was stored without that finding leaves only the config."""
    return bool(summary.get("has_head", names_a_classifier(config)))


def _check_pairs(name: str, pipeline: Json, has_pairs: bool) -> None:
    """Only an export of ours says whether it reads pairs."""
    if pipeline and ("pair" in pipeline) != has_pairs:
        reads, columns = ("single texts", "one column") if has_pairs else ("pairs", "two columns")
        raise UserError(
            f"models: {name} was fine-tuned on {reads}. Name {columns} in data.text_column "
            "(with a --text-column each, for `shrink`)."
        )


def _pipeline(dataset: DatasetPlan, model: Pretrained) -> Json:
    return read_optional_json(dataset.folder(model) / PRETRAINED / PIPELINE)


def _config(dataset: DatasetPlan, model: Pretrained) -> Json:
    """Empty until the model is fetched, and in a copy of the results without its files."""
    return read_optional_json(dataset.folder(model) / PRETRAINED / "config.json")
