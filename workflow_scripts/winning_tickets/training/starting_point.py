"""The weights and the mask that a run starts from, which is all that tells most runs apart."""

from safetensors.torch import load_file
from transformers import PreTrainedModel

from winning_tickets.files import require, whole
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.recipes import make_mask
from winning_tickets.study.plan import Study
from winning_tickets.study.stages import MASK, WEIGHTS, Run
from winning_tickets.training.fetch import pretrained_files
from winning_tickets.training.models import draw_afresh, initial_model


def starting_point(
    study: Study, run: Run, classes: int, pad_id: int
) -> tuple[PreTrainedModel, Mask]:
    pretrained = pretrained_files(study.folder(run.tokens.model))
    model = initial_model(pretrained, classes, run.seed, pad_id)
    # While the weights are still the pretrained ones, which a control ranks.
    mask = _mask(study, run, model)
    if run.continues:
        model.load_state_dict(load_file(require(study.folder(run.continues), WEIGHTS)))
    elif run.start == "fresh":
        draw_afresh(model, run.seed)
    return model, mask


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
    return Mask.load(whole(path, "delete it to have it made again"))
