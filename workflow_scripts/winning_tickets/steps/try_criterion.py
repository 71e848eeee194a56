"""Try a criterion on a tiny model, so that its faults show before anything is trained."""

import math
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedModel

from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.families import family_of
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.loading import initial_model
from winning_tickets.plan.criteria import CriterionTrial
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.recipes import scores_by
from winning_tickets.pruning.selection import select
from winning_tickets.training.starting_point import criterion_context, load_split

# Two batches, of which the last is not full.
_ROWS = 40
# Widths stay multiples of this, for criteria that score blocks of weights.
_BLOCK = 32
_SIZE_OF_FINE_TUNING = 0.002


def make(launch: Launch, trial: CriterionTrial, _folder: Path) -> Json:
    study, run = launch.study, trial.run
    train = load_split(study, trial.tokens, "train")
    train = train.take(np.random.RandomState(0).permutation(len(train))[:_ROWS])
    task = study.task_of(run)
    pretrained = pretrained_files(study.folder(trial.tokens.model))
    initial = _tiny_model(pretrained, len(task.classes), train.vocabulary.pad_id)

    mask = None
    # The second round scores weights of which half are zero, as iterative pruning does.
    for _ in range(trial.rounds):
        trained = _as_if_trained(initial, mask, run.prunes_embeddings)
        context = criterion_context(task, run, trained, initial, train)
        try:
            scores = scores_by(trial.criterion, context, mask, study.results, run.seed)
        except UserError as error:
            raise UserError(
                f"pruning.criteria: {error}\nThat was a trial on a CPU, with a narrow, random "
                f"copy of {trial.tokens.model.label}. Nothing has been trained with it."
            ) from None
        mask = select(scores, 0.5, "global", mask)
    return {"rounds": trial.rounds}


def _tiny_model(pretrained: Path, classes: int, pad_id: int) -> PreTrainedModel:
    """The model's own layers, heads and names, so that a criterion may rely on them."""
    config = AutoConfig.from_pretrained(pretrained, num_labels=classes, trust_remote_code=False)
    if not (family := family_of(config)):
        # Other architectures name their widths in too many ways, and are tried as they are.
        return initial_model(pretrained, classes, 0, pad_id)
    config.hidden_size = min(config.hidden_size, math.lcm(config.num_attention_heads, _BLOCK))
    neurons = min(getattr(config, family.neurons_key), 4 * config.hidden_size)
    setattr(config, family.neurons_key, neurons)
    torch.manual_seed(0)
    model: PreTrainedModel = AutoModelForSequenceClassification.from_config(
        config, dtype=torch.float32, attn_implementation=None
    )
    return model


@torch.no_grad()
def _as_if_trained(
    initial: PreTrainedModel, mask: Mask | None, embeddings: bool
) -> PreTrainedModel:
    model = deepcopy(initial)
    for name, weight in prunable_weights(model, embeddings).items():
        weight.add_(_SIZE_OF_FINE_TUNING * torch.randn_like(weight))
        if mask:
            weight.masked_fill_(mask.pruned[name], 0)
    return model
