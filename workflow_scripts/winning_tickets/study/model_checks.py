"""Whether a fetched model can do what the study asks of it, known before anything trains."""

import filecmp
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace

from winning_tickets.errors import UserError
from winning_tickets.files import Json, read_optional_json
from winning_tickets.models.families import FAMILIES, family_of
from winning_tickets.models.heads import Head, names_a_classifier
from winning_tickets.settings.model_names import ADAPTER_CONFIG
from winning_tickets.stages.file_names import JAMSPELL_MODEL, PIPELINE, PRETRAINED
from winning_tickets.stages.inputs import Pretrained, Tokens
from winning_tickets.study.plan import Study
from winning_tickets.tasks import SingleLabel, Task
from winning_tickets.text.cleanings import text_steps


def check_model(study: Study, model: Pretrained, summary: Json) -> None:
    """`summary` has what was found when the model was fetched."""
    if ADAPTER_CONFIG in summary.get("files", []):
        raise UserError(
            f"models: an earlier release fetched {model.source} and ignored its LoRA adapter, so "
            "its runs are of another model. Give `results` a new folder."
        )
    for one in study.sets:
        _check_for_one_set(one, model, summary)


def _check_for_one_set(study: Study, model: Pretrained, summary: Json) -> None:
    name, config = model.source, _config(study, model)
    if study.config.own_data.has_pairs and (obstacle := summary.get("obstacle_to_pairs")):
        raise UserError(
            f"models: {name} cannot read pairs. {obstacle} "
            "Choose another model, or join the two texts in one column."
        )
    if config and is_given(study, model):
        _check_head(name, config, summary, study.task)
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


def is_given(study: Study, model: Pretrained) -> bool:
    """Whether any run takes the model as it is, under `training.epochs: 0`."""
    return any(run.is_given and run.tokens.model == model for run in study.runs.values())


def head_of(study: Study, model: Pretrained) -> Head:
    return Head.of(_config(study, model))


def check_classes(study: Study, model: Pretrained, task: Task) -> None:
    if is_given(study, model) and _config(study, model):
        task_of_given_model(study, model, task)


def task_of_given_model(study: Study, model: Pretrained, task: Task) -> Task:
    """The data's task, with any further classes of the model, which it may predict after all."""
    head = head_of(study, model)
    own, outputs = head.classes(task), head.outputs_for(task)
    absent = [name for output, name in enumerate(own) if output not in outputs]
    # Other models' predictions would have fewer classes, and could not be combined with these.
    is_alone = all(
        run.descends_from_a_given_model and run.tokens.model == model for run in study.runs.values()
    )
    may_lack_classes = isinstance(task, SingleLabel) and is_alone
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


def replaced_heads(study: Study) -> Iterator[str]:
    for name, model in study.models.items():
        config = _config(study, model)
        own = (run for run in study.runs.values() if run.tokens.model == model)
        if _has_head(config, read_optional_json(study.marker(model))) and any(
            not (run.is_given or run.start_run) for run in own
        ):
            classes = ", ".join(Head.of(config).names)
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
                f"{tokens.model.source} was trained on text that is cleaned otherwise than here. "
                f"Set cleaning_steps: {{own: [{', '.join(needed)}]}} and cleanings: [own]."
            )
        elif steps := " and ".join(_steps_with_other_lists(study, tokens)):
            yield (
                f"{tokens.model.source} was trained with other word lists for {steps} than this "
                "study has, which may lower its scores. Name the files of then under `word_lists`."
            )


def _steps_with_other_lists(study: Study, tokens: Tokens) -> Iterator[str]:
    here = {"jamspell": study.folder(tokens.cleaned) / JAMSPELL_MODEL}
    here |= {one.name: study.folder(one) / one.file for one in tokens.cleaned.word_lists or ()}
    for step, file in _pipeline(study, tokens.model).get("word_lists", {}).items():
        own = Path(tokens.model.source).expanduser() / file
        if own.exists() and here[step].exists() and not filecmp.cmp(own, here[step]):
            yield step


def cleaning_of_export(folder: Path) -> list[str] | None:
    steps = read_optional_json(folder / PIPELINE).get("cleaning_steps")
    return None if steps is None else text_steps(steps)


def held_out_assumption(drawn: Sequence[str]) -> str:
    """What every score of a given model rests on. `drawn` are the splits of the training file."""
    assumption = (
        "This assumes that the model was not fine-tuned on the validation or test rows. "
        "If it was, its scores and the verdicts are worthless."
    )
    if drawn:
        assumption += f" The {' and '.join(drawn)} rows were drawn from the training file."
    return assumption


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


def _pipeline(study: Study, model: Pretrained) -> Json:
    return read_optional_json(study.folder(model) / PRETRAINED / PIPELINE)


def _config(study: Study, model: Pretrained) -> Json:
    """Empty until the model is fetched, and in a copy of the results without its files."""
    return read_optional_json(study.folder(model) / PRETRAINED / "config.json")
