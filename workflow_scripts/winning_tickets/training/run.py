"""One run from end to end: claim a device, load the data, train, evaluate and save."""

import logging
import math

import torch

from winning_tickets.data.drawing import subsample
from winning_tickets.devices.claim import claim_device
from winning_tickets.devices.compute import Compute, tune_for_changing_shapes
from winning_tickets.errors import UserError
from winning_tickets.files import Json, require, write_bytes
from winning_tickets.jobs.costs import RunCost
from winning_tickets.jobs.progress import ProgressReporter
from winning_tickets.models.examples import Examples, Vocabulary
from winning_tickets.models.families import family_of
from winning_tickets.models.used_rows import UsedRows
from winning_tickets.pruning.ramp import Ramp
from winning_tickets.settings.hashed import SPLITS
from winning_tickets.stages.file_names import DIVERGED, STATE
from winning_tickets.stages.run import Run
from winning_tickets.study.plan import Study
from winning_tickets.training.checkpoints import Checkpoints
from winning_tickets.training.class_weights import class_weights
from winning_tickets.training.loop import DivergedError, decay_by, fit, total_steps
from winning_tickets.training.outcome import Outcome
from winning_tickets.training.score_scale import ScoreScale
from winning_tickets.training.starting_point import starting_point
from winning_tickets.training.state import TrainingState
from winning_tickets.training.step import Stepper

log = logging.getLogger(__name__)


def train(study: Study, run: Run, on_cluster: bool) -> Json:
    """Fill the run's folder, and return the content of its metrics.json."""
    folder = study.folder(run)
    # The same settings would diverge again, so a retry must not spend the same hours on them.
    if (folder / DIVERGED).exists():
        cause = (folder / DIVERGED).read_text()
        raise UserError(f"{cause} To try the same settings again, delete {folder}.")
    with claim_device(study.config.device, on_cluster) as device:
        try:
            return _train_on(_compute(study, run, device), study, run)
        except DivergedError as error:
            cause = f"{error} Lower {run.section}.learning_rate."
            write_bytes(folder / DIVERGED, cause.encode())
            (folder / STATE).unlink(missing_ok=True)
            raise DivergedError(cause) from None


def _train_on(compute: Compute, study: Study, run: Run) -> Json:
    folder, training, splits = study.folder(run), run.training, _examples(study, run)
    train, validation, task = splits["train"], splits["validation"], study.task_of(run.tokens)
    steps, last_step = total_steps(len(train), training), _last_step(study, run, len(train))
    log.info("Training on %d texts (%s)", len(train), compute)

    with ProgressReporter(folder, last_step or steps, compute.device.type) as reporter:
        model, mask, teacher = starting_point(
            study, run, len(task.classes), train.vocabulary.pad_id
        )
        scale = None if task.has_classes else ScoreScale.of(model, train)
        if scale:
            train, validation = scale.standardised(train), scale.standardised(validation)
            for stored in filter(None, [model if run.start_run else None, teacher]):
                scale.standardise_head(stored)
        parameters = model.num_parameters()
        # Pruning and averaging change unused embedding rows too, and a model without a family
        # record may share its embeddings between modules.
        needs_all_rows = run.prunes_embeddings or training.averaging or not family_of(model.config)
        used_rows = None if needs_all_rows else UsedRows(model, splits.values())
        if used_rows and teacher:
            UsedRows(teacher, splits.values())
        state = TrainingState.start(
            model, training, run.seed, compute, last_step, loss_breaks_ties=run.metric is not None
        )
        checkpoints = Checkpoints(state, folder / STATE, study.config.checkpoint_minutes)

        def tick() -> None:
            reporter.tick(state.step)
            checkpoints.tick()

        with checkpoints.resumed():
            ramp = Ramp(run, steps, model) if run.ramp else None
            weighting = class_weights(training, task, train)
            stepper = Stepper(state, mask, training, task, ramp, teacher, weighting)
            classifier = fit(stepper, train, validation, training, run.seed, tick)
            logits = {
                "validation": state.best_logits,
                "test": classifier.predict(splits["test"], training.batch_size, tick),
            }
            weights = state.best_weights
            if used_rows:
                weights = used_rows.with_all_rows(
                    weights, decay_by(state.best.steps, steps, training)
                )
            if scale:
                weights = scale.to_store(weights)
                logits = {split: scale.scores(outputs) for split, outputs in logits.items()}
            outcome = Outcome(study, run, state, splits, task, logits)
            outcome.save(weights)

    if peak := compute.peak_gpu_bytes():
        log.info("Most GPU memory held: %.2f GB", peak / 1e9)
    metrics = outcome.metrics(model, parameters)
    log.info("Test %s %.4f at sparsity %.4f", task.metric, metrics["score"], metrics["sparsity"])
    return metrics


def _compute(study: Study, run: Run, device: torch.device) -> Compute:
    tune_for_changing_shapes(device)
    config, cost = study.config, RunCost.of(study, run)
    compiled = cost is not None and cost.compiles
    return Compute.on(device, config.precision, config.cuda_graphs, compiled)


def _examples(study: Study, run: Run) -> dict[str, Examples]:
    vocabulary = Vocabulary(**study.summary(run.tokens.model)["vocabulary"])
    splits = {
        name: Examples.load(require(study.folder(run.tokens), f"{name}.safetensors"), vocabulary)
        for name in SPLITS
    }
    if run.train_fraction < 1:
        train, seed = splits["train"], run.tokens.cleaned.splits.split.seed
        strata = study.task.strata(train.labels)
        splits["train"] = train.take(subsample(train.ids, strata, run.train_fraction, seed))
    return splits


def _last_step(study: Study, run: Run, rows: int) -> int | None:
    """The step whose weights are kept, or None to stop early and keep the best epoch's."""
    if run.ramp:
        # An earlier epoch may not have reached the target sparsity.
        return total_steps(rows, run.training)
    if run.stop and run.full_run:
        # Counted up to the epoch that the full run kept, so that a rewind near 1 comes near it.
        epochs = study.summary(run.full_run)["best_epoch"]
        return max(1, round(run.stop * epochs * math.ceil(rows / run.training.batch_size)))
    return None
