"""Train one run, dense or pruned, from its start or from where it was stopped."""

import logging
import math
from copy import deepcopy
from pathlib import Path

import pandas as pd
import torch
from transformers import PreTrainedModel

from winning_tickets.data.split import subsample
from winning_tickets.errors import UserError
from winning_tickets.files import Json, atomic, require, write_bytes
from winning_tickets.jobs.costs import RunCost
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.progress import ProgressReporter
from winning_tickets.pruning.mask import Mask, count_zeros
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.study.config import SPLITS
from winning_tickets.study.plan import Study
from winning_tickets.study.stages import (
    DIVERGED,
    HISTORY,
    MASK,
    PREDICTIONS,
    STATE,
    WEIGHTS,
    Run,
)
from winning_tickets.training.checkpoints import Checkpoints
from winning_tickets.training.compute import Compute, suit_changing_shapes
from winning_tickets.training.device import claim_device
from winning_tickets.training.environment import environment
from winning_tickets.training.examples import Examples, Vocabulary
from winning_tickets.training.gradual import GradualStepper
from winning_tickets.training.loop import DivergedError, decay_by, fit, total_steps
from winning_tickets.training.metrics import prediction_table, scores
from winning_tickets.training.packed import can_pack
from winning_tickets.training.starting_point import starting_point
from winning_tickets.training.state import Epoch, TrainingState
from winning_tickets.training.step import Stepper
from winning_tickets.training.tensor_files import save_tensors
from winning_tickets.training.used_rows import UsedRows

log = logging.getLogger(__name__)


def make(launch: Launch, run: Run, folder: Path) -> Json:
    # The same settings would diverge again, so a retry must not spend the same hours on them.
    if (folder / DIVERGED).exists():
        cause = (folder / DIVERGED).read_text()
        raise UserError(f"{cause} To try the same settings again, delete {folder}.")
    with claim_device(launch.study.config.device, launch.on_cluster) as device:
        try:
            return _train(launch.study, run, folder, _compute(launch.study, run, device))
        except DivergedError as error:
            cause = f"{error} Lower {'pruning.gradual' if run.ramp else 'training'}.learning_rate."
            write_bytes(folder / DIVERGED, cause.encode())
            (folder / STATE).unlink(missing_ok=True)
            raise DivergedError(cause) from None


def _compute(study: Study, run: Run, device: torch.device) -> Compute:
    suit_changing_shapes(device)
    config, cost = study.config, RunCost.of(study, run)
    compiled = cost is not None and cost.compiles
    return Compute.on(device, config.precision, config.cuda_graphs, compiled)


def _train(study: Study, run: Run, folder: Path, compute: Compute) -> Json:
    splits = _examples(study, run)
    train, classes = splits["train"], study.summary(run.tokens)["classes"]
    steps, last_step = total_steps(len(train), run.training), _last_step(study, run, len(train))
    log.info("Training on %d texts (%s)", len(train), compute)

    with ProgressReporter(folder, last_step or steps, compute.device.type) as reporter:
        model, mask = starting_point(study, run, len(classes), train.vocabulary.pad_id)
        parameters = model.num_parameters()
        # Other architectures may share their embeddings between modules.
        # Pruning and averaging change the unused rows too.
        changes_all_rows = run.prunes_embeddings or run.training.averaging
        can_narrow = can_pack(model.config) and not changes_all_rows
        used_rows = UsedRows(model, splits.values()) if can_narrow else None
        state = TrainingState.start(model, run.training, run.seed, compute, last_step)
        # Before a saved state replaces the parent's weights.
        teacher = deepcopy(model) if run.ramp else None
        checkpoints = Checkpoints(state, folder / STATE, study.config.checkpoint_minutes)

        def tick() -> None:
            reporter.tick(state.step)
            checkpoints.tick()

        with checkpoints.resumed():
            if teacher:
                stepper: Stepper = GradualStepper(state, mask, run, steps, teacher)
            else:
                stepper = Stepper(state, mask, run.training)
            classifier = fit(stepper, train, splits["validation"], run.training, run.seed, tick)
            logits = {
                "validation": state.best_logits,
                "test": classifier.predict(splits["test"], run.training.batch_size, tick),
            }
            weights = state.best_weights
            if used_rows:
                weights = used_rows.widened(
                    weights, decay_by(state.best.steps, steps, run.training)
                )
            if state.pruned:
                Mask(state.pruned).save(folder / MASK)
            tables = [
                prediction_table(name, splits[name], logits[name], classes) for name in logits
            ]
            _write_results(folder, weights, state.history, pd.concat(tables))

    if peak := compute.peak_gpu_bytes():
        log.info("Most GPU memory held: %.2f GB", peak / 1e9)
    metrics = scores(splits["test"], logits["test"], classes) | _sparsity(model, run, parameters)
    log.info("Test accuracy %.4f at sparsity %.4f", metrics["accuracy"], metrics["sparsity"])
    commit = study.summary(run.tokens.model)["commit"]
    return metrics | {
        "validation": scores(splits["validation"], logits["validation"], classes),
        "classes": classes,
        "train_rows": len(train),
        "steps": state.step,
        "epochs": len(state.history),
        "best_epoch": state.best.epoch,
        "environment": environment(compute) | {"model_commit": commit},
    }


def _last_step(study: Study, run: Run, rows: int) -> int | None:
    """None for a run that may stop early, and keeps its best epoch."""
    if run.ramp:
        return total_steps(rows, run.training)
    if run.stop:
        # Up to the weights that the parent kept, so that a share near 1 comes near them.
        epochs = study.summary(run.parent)["best_epoch"]
        return max(1, round(run.stop * epochs * math.ceil(rows / run.training.batch_size)))
    return None


def _examples(study: Study, run: Run) -> dict[str, Examples]:
    vocabulary = Vocabulary(**study.summary(run.tokens.model)["vocabulary"])
    splits = {
        name: Examples.load(require(study.folder(run.tokens), f"{name}.safetensors"), vocabulary)
        for name in SPLITS
    }
    if run.train_fraction < 1:
        train, seed = splits["train"], run.tokens.cleaned.splits.split.seed
        splits["train"] = train.take(subsample(train.ids, train.labels, run.train_fraction, seed))
    return splits


def _write_results(
    folder: Path, weights: dict[str, torch.Tensor], history: list[Epoch], predictions: pd.DataFrame
) -> None:
    # The largest first: on a full disk, no predictions then stand without their weights.
    save_tensors(folder / WEIGHTS, weights)
    write_bytes(folder / HISTORY, pd.DataFrame(history).to_csv(index=False).encode())
    with atomic(folder / PREDICTIONS) as file:
        predictions.to_parquet(file, index=False)


def _sparsity(model: PreTrainedModel, run: Run, parameters: int) -> Json:
    """Counted from the trained weights, never taken from the mask."""
    weights = prunable_weights(model, run.prunes_embeddings)
    zeros = count_zeros(weights)
    return {
        "target_sparsity": run.sparsity,
        "sparsity": zeros / sum(weight.numel() for weight in weights.values()),
        "parameters": parameters,
        "parameters_left": parameters - zeros,
    }
