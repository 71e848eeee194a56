"""The one training loop. Runs differ in the weights that they start from, and in their stepper."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from winning_tickets.config.training import Training
from winning_tickets.errors import UserError
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples, Rows, in_batches
from winning_tickets.tasks import Array, Task
from winning_tickets.training.averaging import Averaging
from winning_tickets.training.loss_curve import POINTS, Mark
from winning_tickets.training.state import Epoch, TrainingState
from winning_tickets.training.step import Stepper

log = logging.getLogger(__name__)

_STEPS_BETWEEN_LOSS_CHECKS = 50


class DivergedError(UserError):
    pass


def fit(
    stepper: Stepper,
    train: Examples,
    validation: Examples,
    training: Training,
    seed: int,
    tick: Callable[[], None] = lambda: None,
) -> Classifier:
    """Train from the stepper's state to the end, and return the model of the epoch that is kept.

    `tick` is called after every batch, at a moment when the state is fit to be saved.
    """
    state = stepper.state
    recent_loss = state.compute.watch(state.loss)
    total = total_steps(len(train), training)
    averaging = Averaging(state, training.averaging) if training.averaging else None

    if not training.epochs and not state.history:
        logits = stepper.classifier.predict(validation, training.batch_size, tick)
        _end_epoch(stepper, 0, None, logits, validation)
    while not _should_stop(state, training):
        epoch = len(state.history)
        batches = training_batches(train, training, seed, epoch)
        first, end = epoch * len(batches), (epoch + 1) * len(batches)
        batches = batches[: (state.last_step or total) - first]
        left = batches[state.step - first :]
        state.model.train()
        start, texts = time.perf_counter(), sum(map(len, batches[: state.step - first]))
        for batch in left:
            stepper.step(train, batch, learning_rate(state.step, total, training))
            texts += len(batch)
            if state.step % math.ceil(total / POINTS) == 0 or batch is left[-1]:
                state.loss_curve.add(Mark(state.step, epoch + 1, texts), state.loss)
            if averaging:
                averaging.after_step(ends_epoch=state.step == end)
            if state.step % _STEPS_BETWEEN_LOSS_CHECKS == 0:
                _check_finite(recent_loss(), state.step)
            tick()
        # Apart from capturing a CUDA graph or pruning, this is the host's only wait for the GPU.
        loss = state.loss.item() / texts
        texts_per_second = sum(map(len, left)) / (time.perf_counter() - start)
        logits = stepper.classifier.predict(validation, training.batch_size, tick)
        _end_epoch(stepper, epoch + 1, loss, logits, validation)
        score = f" validation {stepper.task.metric} {state.history[-1].validation_score:.4f},"
        score *= validation.has_labels
        log.info("Epoch %d: loss %.4f,%s %.1f texts/s", epoch + 1, loss, score, texts_per_second)

    state.model.load_state_dict(state.best_weights)
    return stepper.classifier


def total_steps(rows: int, training: Training) -> int:
    return training.epochs * math.ceil(rows / training.batch_size)


def decay_by(step: int, total: int, training: Training) -> float:
    """The factor by which weight decay has shrunk a weight without gradients, up to this step."""
    rates = (learning_rate(done, total, training) for done in range(step))
    return math.prod(1 - rate * training.weight_decay for rate in rates)


def learning_rate(step: int, total: int, training: Training) -> float:
    """Linear warm-up, then linear decay. No step has a rate of zero."""
    warmup = round(training.warmup * total)
    factor = (step + 1) / warmup if step < warmup else (total - step) / (total - warmup)
    return training.learning_rate * factor


def _end_epoch(
    stepper: Stepper, number: int, loss: float | None, logits: torch.Tensor, validation: Examples
) -> None:
    state, scores = stepper.state, _validation_scores(stepper.task, validation, logits.numpy())
    _check_finite(
        (loss or 0) + (scores[0] if validation.has_labels else float(logits.sum())), state.step
    )
    epoch = Epoch(number, state.step, loss, *scores)
    state.history.append(epoch)
    state.loss.zero_()
    if state.best is epoch:
        state.best_weights, state.best_logits = state.weights(), logits


def _validation_scores(
    task: Task, validation: Examples, logits: Array
) -> tuple[float, float | None, float]:
    """The loss, the accuracy and the metric."""
    if not validation.has_labels:
        return math.nan, None, math.nan
    pair = validation.labels, task.predictions(logits)
    accuracy = replace(task, metric="accuracy").score(*pair) if task.has_classes else None
    return task.mean_loss(validation.labels, logits), accuracy, task.score(*pair)


def _should_stop(state: TrainingState, training: Training) -> bool:
    done = len(state.history)
    if state.last_step:
        return done > 0 and state.history[-1].steps == state.last_step
    return done >= training.epochs or (done > 0 and done - state.best.epoch >= training.patience)


def _check_finite(loss: float, step: int) -> None:
    if not math.isfinite(loss):
        raise DivergedError(f"The loss is no longer finite by step {step}.")


# By length, texts are sorted within pools, so that a text gets new neighbours in each epoch.
_BATCHES_IN_A_POOL = 50


def training_batches(examples: Examples, training: Training, seed: int, epoch: int) -> list[Rows]:
    """The order depends on the seed and the epoch alone, so tickets and resumed runs repeat it."""
    random, size = np.random.RandomState([seed, epoch]), training.batch_size
    shuffled = random.permutation(len(examples))
    if training.batches == "random":
        return in_batches(shuffled, size)
    pools = in_batches(shuffled, size * _BATCHES_IN_A_POOL)
    by_length = (pool[np.argsort(examples.lengths[pool], kind="stable")] for pool in pools)
    batches = [batch for pool in by_length for batch in in_batches(pool, size)]
    return [batches[i] for i in random.permutation(len(batches))]
