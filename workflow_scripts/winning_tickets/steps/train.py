"""Train one run, dense or pruned, from its start or from where it was stopped."""

import logging
import math
from pathlib import Path

import pandas as pd
import torch
from transformers import PreTrainedModel

from winning_tickets.data.split import subsample
from winning_tickets.errors import UserError
from winning_tickets.files import Json, atomic, require, write_bytes
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.progress import ProgressReporter
from winning_tickets.pruning.mask import Mask, count_zeros
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.pruning.recipes import make_mask
from winning_tickets.study.config import SPLITS
from winning_tickets.study.plan import Study
from winning_tickets.study.stages import (
    DIVERGED,
    HISTORY,
    MASK,
    PREDICTIONS,
    PRETRAINED,
    STATE,
    WEIGHTS,
    Run,
)
from winning_tickets.training.checkpoints import Checkpoints
from winning_tickets.training.device import claim_device, device_name, precision
from winning_tickets.training.environment import environment
from winning_tickets.training.examples import Examples, Vocabulary
from winning_tickets.training.loop import DivergedError, fit
from winning_tickets.training.metrics import prediction_table, scores
from winning_tickets.training.models import initial_model
from winning_tickets.training.state import TrainingState
from winning_tickets.training.tensor_files import save_tensors

log = logging.getLogger(__name__)


def make(launch: Launch, run: Run, folder: Path) -> Json:
    # The same settings would diverge again, so a retry must not spend the same hours on them.
    if (folder / DIVERGED).exists():
        cause = (folder / DIVERGED).read_text()
        raise UserError(f"{cause} To try the same settings again, delete {folder}.")
    with claim_device(launch.study.config.device, launch.on_cluster) as device:
        try:
            return _train(launch.study, run, folder, device)
        except DivergedError as error:
            write_bytes(folder / DIVERGED, str(error).encode())
            (folder / STATE).unlink(missing_ok=True)
            raise


def _train(study: Study, run: Run, folder: Path, device: torch.device) -> Json:
    splits = _examples(study, run)
    train = splits.pop("train")
    classes = study.summary(run.tokens)["classes"]
    total_steps = run.training.epochs * math.ceil(len(train) / run.training.batch_size)
    log.info("Training on %d texts (%s, %s)", len(train), device_name(device), precision(device))

    with ProgressReporter(folder, total_steps, device.type) as reporter:
        model = initial_model(
            _pretrained(study, run), len(classes), run.seed, train.vocabulary.pad_id
        )
        mask = _mask(study, run, model)
        state = TrainingState.start(model, run.training, run.seed, device)
        checkpoints = Checkpoints(state, folder / STATE, study.config.checkpoint_minutes)

        def tick() -> None:
            reporter.tick(state.step)
            checkpoints.tick()

        with checkpoints.resumed():
            classifier = fit(state, mask, train, splits["validation"], run.training, run.seed, tick)
            logits = {
                name: classifier.predict(examples, run.training.batch_size, tick)
                for name, examples in splits.items()
            }
            tables = [
                prediction_table(name, splits[name], logits[name], classes) for name in splits
            ]
            _write_results(folder, state, pd.concat(tables))

    metrics = scores(splits["test"], logits["test"], classes) | _sparsity(model, run)
    log.info("Test accuracy %.4f at sparsity %.4f", metrics["accuracy"], metrics["sparsity"])
    commit = study.summary(run.tokens.model)["commit"]
    return metrics | {
        "validation": scores(splits["validation"], logits["validation"], classes),
        "classes": classes,
        "train_rows": len(train),
        "steps": state.step,
        "epochs": len(state.history),
        "best_epoch": state.best.epoch,
        "environment": environment(device) | {"model_commit": commit},
    }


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


def _pretrained(study: Study, run: Run) -> Path:
    folder = study.folder(run.tokens.model)
    for name in study.summary(run.tokens.model)["files"]:
        require(folder, f"{PRETRAINED}/{name}")
    return folder / PRETRAINED


def _mask(study: Study, run: Run, model: PreTrainedModel) -> Mask:
    if run.mask is None:
        return Mask({})
    path = study.folder(run) / MASK
    # A resumed run keeps the mask that it began with.
    if not path.exists():
        make_mask(run.mask, study.folder(run.mask.source), list(prunable_weights(model))).save(path)
    return Mask.load(path)


def _write_results(folder: Path, state: TrainingState, predictions: pd.DataFrame) -> None:
    # The largest first: on a full disk, no predictions then stand without their weights.
    save_tensors(folder / WEIGHTS, state.best_weights)
    write_bytes(folder / HISTORY, pd.DataFrame(state.history).to_csv(index=False).encode())
    with atomic(folder / PREDICTIONS) as file:
        predictions.to_parquet(file, index=False)


def _sparsity(model: PreTrainedModel, run: Run) -> Json:
    """Counted from the trained weights, never taken from the mask."""
    weights = prunable_weights(model)
    zeros = count_zeros(weights)
    return {
        "target_sparsity": run.sparsity,
        "sparsity": zeros / sum(weight.numel() for weight in weights.values()),
        "parameters": model.num_parameters(),
        "parameters_left": model.num_parameters() - zeros,
    }
