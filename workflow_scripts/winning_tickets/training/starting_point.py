"""The weights, the mask and the teacher that a run starts with."""

from copy import deepcopy
from typing import NamedTuple

from safetensors.torch import load_file
from transformers import PreTrainedModel

from winning_tickets.files import intact, require
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.loading import initial_model, reinitialise
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.recipes import make_mask
from winning_tickets.stages.file_names import MASK, WEIGHTS
from winning_tickets.stages.run import Run
from winning_tickets.study.plan import Study


class StartingPoint(NamedTuple):
    model: PreTrainedModel
    mask: Mask
    teacher: PreTrainedModel | None


def starting_point(study: Study, run: Run, classes: int, pad_id: int) -> StartingPoint:
    pretrained = pretrained_files(study.folder(run.tokens.model))
    model = initial_model(pretrained, classes, run.seed, pad_id)
    # The mask comes first, since it may score the pretrained weights that are replaced below.
    mask = _mask(study, run, model)
    if run.start_run:
        _load_weights(study, run.start_run, model)
    elif run.start == "fresh":
        reinitialise(model, run.seed)
    teacher = None
    if run.teacher_run:
        teacher = deepcopy(model)
        if run.teacher_run != run.start_run:
            _load_weights(study, run.teacher_run, teacher)
    return StartingPoint(model, mask, teacher)


def _load_weights(study: Study, run: Run, model: PreTrainedModel) -> None:
    model.load_state_dict(load_file(require(study.folder(run), WEIGHTS)))


def _mask(study: Study, run: Run, model: PreTrainedModel) -> Mask:
    if run.mask is None:
        return Mask({})
    weights = prunable_weights(model, run.prunes_embeddings)
    if run.ramp:
        return Mask.keeping(weights)
    path = study.folder(run) / MASK
    # A resumed run keeps the mask that it began with.
    if not path.exists():
        make_mask(run.mask, study.results, weights).save(path)
    return Mask.load(intact(path, "delete it to have it made again"))
