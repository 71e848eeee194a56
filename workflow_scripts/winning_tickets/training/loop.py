"""The one training loop. A baseline, a ticket and a control differ only in their mask."""

import logging
import math
from collections.abc import Callable

import torch
from torch.nn.functional import cross_entropy

from winning_tickets.errors import UserError
from winning_tickets.pruning.mask import Mask
from winning_tickets.study.config import Training
from winning_tickets.training.batches import training_batches
from winning_tickets.training.classifier import Classifier
from winning_tickets.training.examples import Examples
from winning_tickets.training.state import Epoch, TrainingState

log = logging.getLogger(__name__)

# Reading the loss makes the host wait for a GPU.
_STEPS_BETWEEN_LOSS_CHECKS = 50


class DivergedError(UserError):
    pass


def fit(
    state: TrainingState,
    mask: Mask,
    train: Examples,
    validation: Examples,
    training: Training,
    seed: int,
    tick: Callable[[], None] = lambda: None,
) -> Classifier:
    """Train on from `state`, and return the model of the best epoch.

    `tick` is called after every batch, at a moment when `state` is fit to be saved.
    """
    classifier = Classifier(state.model, state.device)
    mask = mask.to(state.device)
    mask.zero_weights(state.model)

    while not _should_stop(state, training):
        epoch = len(state.history)
        batches = training_batches(train, training.batch_size, seed, epoch)
        state.model.train()
        for batch in batches[state.step - epoch * len(batches) :]:
            state.loss += classifier.backward(train, batch)
            mask.zero_gradients(state.model)
            _update(state, training, total_steps=training.epochs * len(batches))
            tick()
        logits = classifier.predict(validation, training.batch_size, tick)
        _end_epoch(state, logits, torch.from_numpy(validation.labels), len(train))

    state.model.load_state_dict(state.best_weights)
    return classifier


def learning_rate(step: int, total_steps: int, training: Training) -> float:
    """Linear warm-up, then linear decay. No step has a rate of zero."""
    warmup = round(training.warmup * total_steps)
    share = (step + 1) / warmup if step < warmup else (total_steps - step) / (total_steps - warmup)
    return training.learning_rate * share


def _update(state: TrainingState, training: Training, total_steps: int) -> None:
    torch.nn.utils.clip_grad_norm_(state.model.parameters(), training.max_grad_norm)
    for group in state.optimizer.param_groups:
        group["lr"] = learning_rate(state.step, total_steps, training)
    state.optimizer.step()
    state.step += 1
    if state.step % _STEPS_BETWEEN_LOSS_CHECKS == 0:
        _check_finite(state.loss.item(), state.step)


def _end_epoch(state: TrainingState, logits: torch.Tensor, labels: torch.Tensor, rows: int) -> None:
    epoch = Epoch(
        epoch=len(state.history) + 1,
        steps=state.step,
        train_loss=state.loss.item() / rows,
        validation_loss=cross_entropy(logits, labels).item(),
        validation_accuracy=int((logits.argmax(dim=1) == labels).sum()) / len(labels),
    )
    _check_finite(epoch.train_loss + epoch.validation_loss, state.step)
    log.info(
        "Epoch %d: loss %.4f, validation accuracy %.4f",
        epoch.epoch,
        epoch.train_loss,
        epoch.validation_accuracy,
    )
    state.history.append(epoch)
    state.loss.zero_()
    if state.best is epoch:
        state.best_weights = state.weights()


def _should_stop(state: TrainingState, training: Training) -> bool:
    done = len(state.history)
    return done >= training.epochs or (done > 0 and done - state.best.epoch >= training.patience)


def _check_finite(loss: float, step: int) -> None:
    if not math.isfinite(loss):
        raise DivergedError(
            f"The loss is no longer finite by step {step}. Lower training.learning_rate."
        )
