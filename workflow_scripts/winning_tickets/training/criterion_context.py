"""What a criterion is given of a run."""

import torch
from transformers import PreTrainedModel

from winning_tickets.models.examples import Examples
from winning_tickets.pruning.criteria import Context
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.trained_model import TrainedOnRows
from winning_tickets.stages.run import Run
from winning_tickets.study.plan import Study
from winning_tickets.training.class_weights import class_weights


def criterion_context(
    study: Study, run: Run, trained: PreTrainedModel, initial: PreTrainedModel, train: Examples
) -> Context:
    """`initial` is left as it is, whatever the criterion does."""
    task, device = study.task_of(run.tokens), trained.device
    initial_weights = prunable_weights(initial, run.prunes_embeddings)
    by_class = class_weights(run.training, task, train)
    weighting = None if by_class is None else torch.from_numpy(by_class).to(device)
    on_rows = TrainedOnRows(trained.eval(), initial_weights, train, task, run.seed, weighting)
    return Context(prunable_weights(trained, run.prunes_embeddings), _trained=on_rows)
