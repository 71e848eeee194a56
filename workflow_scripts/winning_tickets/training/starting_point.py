"""The weights, the mask and the teacher that a run starts with."""

from copy import deepcopy
from typing import NamedTuple

from safetensors.torch import load_file
from transformers import PreTrainedModel

from winning_tickets.devices.compute import Compute
from winning_tickets.files import intact, require
from winning_tickets.models.examples import Examples
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.loading import initial_model, reinitialise
from winning_tickets.models.shapes import load_weights
from winning_tickets.models.tensor_files import save_tensors
from winning_tickets.pruning.criteria import Context, magnitude
from winning_tickets.pruning.cutting import cut_down, sample_batches
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.recipes import make_mask
from winning_tickets.stages.file_names import CUT_WEIGHTS, MASK, WEIGHTS
from winning_tickets.stages.run import Run
from winning_tickets.study.plan import Study
from winning_tickets.training.criterion_context import criterion_context
from winning_tickets.training.given_model import given_model


class StartingPoint(NamedTuple):
    model: PreTrainedModel
    mask: Mask
    teacher: PreTrainedModel | None


def starting_point(study: Study, run: Run, train: Examples, compute: Compute) -> StartingPoint:
    task, pad_id = study.task_of(run.tokens), train.vocabulary.pad_id
    pretrained = pretrained_files(study.folder(run.tokens.model))
    if run.is_given:
        return StartingPoint(given_model(pretrained, task, pad_id), Mask({}), None)
    model = initial_model(pretrained, len(task.classes), run.seed, pad_id)
    # The mask comes first, since it may score the pretrained weights that are replaced below.
    mask, teacher = _mask(study, run, model, train, compute), None
    if run.teacher_run:
        teacher = deepcopy(model)
        load_weights(teacher, require(study.folder(run.teacher_run), WEIGHTS))
    if run.start_run:
        load_weights(model, require(study.folder(run.start_run), WEIGHTS))
    elif run.start == "fresh":
        reinitialise(model, run.seed)
    return StartingPoint(model, mask, teacher)


def apply_cut(
    study: Study, run: Run, start: StartingPoint, train: Examples, compute: Compute
) -> None:
    """Makes the model smaller in place, and freezes its embeddings."""
    assert run.cut
    assert start.teacher
    model, path, device = start.model, study.folder(run) / CUT_WEIGHTS, compute.device
    # A resumed run keeps the shape that it began with.
    if not path.exists():
        batches, task = sample_batches(train, run.seed, device), study.task_of(run.tokens)
        cut_down(model.to(device), start.teacher.to(device), run.cut, batches, task, compute)
        save_tensors(path, model.state_dict())
        start.teacher.cpu()
    load_weights(model.cpu(), intact(path, "delete it and the run's saved state"))
    model.base_model.embeddings.requires_grad_(False)


def _mask(
    study: Study, run: Run, model: PreTrainedModel, train: Examples, compute: Compute
) -> Mask:
    if (recipe := run.mask) is None:
        return Mask({})
    if run.ramp:
        return Mask.keeping(prunable_weights(model, run.prunes_embeddings))

    def context() -> Context:
        if recipe.criterion is magnitude:
            # It needs no model and no device, and a stored file's weights are only mapped.
            weights = prunable_weights(model, run.prunes_embeddings)
            stored = (
                load_file(require(study.folder(run.source), WEIGHTS)) if run.source else weights
            )
            return Context({name: stored[name].detach() for name in weights})
        # A copy is scored, so that nothing that a criterion does can reach the run's own model.
        trained = deepcopy(model)
        if run.source:
            load_weights(trained, require(study.folder(run.source), WEIGHTS))
        return criterion_context(study, run, trained.to(compute.device), model, train)

    path = study.folder(run) / MASK
    # A resumed run keeps the mask that it began with.
    if not path.exists():
        make_mask(recipe, study.results, run.seed, context).save(path)
    return Mask.load(intact(path, "delete it to have it made again"))
