"""One run from end to end: claim a device, load the data, train, evaluate and save."""

import logging
import math
from pathlib import Path

import torch
from transformers import PreTrainedModel

from winning_tickets.data.drawing import subsample
from winning_tickets.devices.claim import claim_device
from winning_tickets.devices.compute import Compute, tune_for_changing_shapes
from winning_tickets.errors import UserError
from winning_tickets.files import Json, require, write_bytes
from winning_tickets.jobs.costs import RunCost
from winning_tickets.jobs.progress import ProgressReporter
from winning_tickets.models.examples import Examples, Vocabulary
from winning_tickets.models.families import family_of
from winning_tickets.models.used_rows import UsedRows, was_saved_with_all_rows
from winning_tickets.pruning.ramp import Ramp
from winning_tickets.settings.hashed import SPLITS
from winning_tickets.stages.file_names import DIVERGED, STATE
from winning_tickets.stages.inputs import Tokens
from winning_tickets.stages.run import Run
from winning_tickets.study.plan import Study
from winning_tickets.training.checkpoints import Checkpoints
from winning_tickets.training.class_weights import class_weights
from winning_tickets.training.distillation import Teacher
from winning_tickets.training.loop import DivergedError, decay_by, fit, total_steps
from winning_tickets.training.outcome import Outcome, Size
from winning_tickets.training.score_scale import ScoreScale
from winning_tickets.training.starting_point import StartingPoint, apply_cut, starting_point
from winning_tickets.training.state import TrainingState
from winning_tickets.training.step import Stepper

log = logging.getLogger(__name__)

_FP16_ADVICE = " If the rate is a usual one, fp16 is too narrow: set `precision: fp32`."


def train(study: Study, run: Run, on_cluster: bool) -> Json:
    """Fill the run's folder, and return the content of its metrics.json."""
    folder = study.folder(run)
    # The same settings would diverge again, so a retry must not spend the same hours on them.
    if (folder / DIVERGED).exists():
        cause = (folder / DIVERGED).read_text()
        if not (cause.endswith(_FP16_ADVICE) and study.config.precision in ("fp32", "bf16")):
            raise UserError(f"{cause} To try the same settings again, delete {folder}.")
        (folder / DIVERGED).unlink()
    with claim_device(study.config.device, on_cluster) as device:
        compute = _compute(study, run, device)
        try:
            return _train_on(compute, study, run)
        except DivergedError as error:
            cause = f"{error} Lower {run.section}.learning_rate."
            cause += _FP16_ADVICE if compute.precision == "fp16" else ""
            write_bytes(folder / DIVERGED, cause.encode())
            (folder / STATE).unlink(missing_ok=True)
            raise DivergedError(cause) from None


def _train_on(compute: Compute, study: Study, run: Run) -> Json:
    folder, training, splits = study.folder(run), run.training, _examples(study, run)
    train, validation, task = splits["train"], splits["validation"], study.task_of(run.tokens)
    steps, last_step = total_steps(len(train), training), _last_step(study, run, len(train))
    if run.is_given:
        log.info("Evaluating the model as it is (%s)", compute)
    else:
        log.info("Training on %d texts (%s)", len(train), compute)

    with ProgressReporter(folder, last_step or steps, compute.device.type) as reporter:
        start = starting_point(study, run, train, compute)
        if run.cut:
            apply_cut(study, run, start, train, compute)
        model, mask, teacher = start
        scale = None if task.has_classes else _score_scale(run, start, train)
        if scale:
            train, validation = scale.standardised(train), scale.standardised(validation)
            for stored in filter(None, [model if run.start_run or run.is_given else None, teacher]):
                scale.standardise_head(stored)
        # What pruning is measured against. A cut model no longer has it, but its teacher does.
        uncut = Size.of(teacher if run.cut and teacher else model, run)
        needs_all_rows = _needs_all_rows(run, model, folder / STATE)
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
            teaching = Teacher(teacher, compute) if teacher else None
            if teaching and run.cut and training.epochs > 1 and compute.device.type == "cpu":
                teaching.remember(train, training.batch_size, tick)
            stepper = Stepper(state, mask, training, task, ramp, teaching, weighting)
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
    metrics = outcome.metrics(model, uncut)
    log.info("Test %s %.4f at sparsity %.4f", task.metric, metrics["score"], metrics["sparsity"])
    return metrics


def _score_scale(run: Run, start: StartingPoint, train: Examples) -> ScoreScale:
    if run.descends_from_a_given_model:
        return ScoreScale.of_own_outputs(start.teacher or start.model, train)
    return ScoreScale.of(start.model, train.labels)


def _needs_all_rows(run: Run, model: PreTrainedModel, state: Path) -> bool:
    """Whether `UsedRows` would be wrong, or of no use."""
    # A model without a family record may share its embeddings between modules.
    if not family_of(model.config):
        return True
    changes_unused_rows = run.prunes_embeddings or run.training.averaging
    trains_no_rows = run.cut or run.is_given
    return bool(changes_unused_rows or trains_no_rows or was_saved_with_all_rows(model, state))


def _compute(study: Study, run: Run, device: torch.device) -> Compute:
    tune_for_changing_shapes(device)
    config, cost = study.config, RunCost.of(study, run)
    compiled = cost is not None and cost.compiles
    # A given model's scores are those that its user gets, with no rounding of ours.
    precision = "fp32" if run.is_given else config.precision
    return Compute.on(device, precision, config.cuda_graphs, compiled)


def load_split(study: Study, tokens: Tokens, split: str) -> Examples:
    vocabulary = Vocabulary(**study.summary(tokens.model)["vocabulary"])
    return Examples.load(require(study.folder(tokens), f"{split}.safetensors"), vocabulary)


def _examples(study: Study, run: Run) -> dict[str, Examples]:
    splits = {name: load_split(study, run.tokens, name) for name in SPLITS}
    if run.train_fraction < 1:
        train, seed = splits["train"], run.tokens.cleaned.splits.split.seed
        strata = study.task.strata(train.labels)
        splits["train"] = train.take(subsample(train.ids, strata, run.train_fraction, seed))
    return splits


def _last_step(study: Study, run: Run, rows: int) -> int | None:
    """The step whose weights are kept, or None to stop early and keep the best epoch's."""
    if run.ramp or run.cut:
        # An earlier epoch may not have reached the target sparsity, or is further from the teacher.
        return total_steps(rows, run.training)
    if run.stop and run.full_run:
        # Counted up to the epoch that the full run kept, so that a rewind near 1 comes near it.
        epochs = study.summary(run.full_run)["best_epoch"]
        return max(1, round(run.stop * epochs * math.ceil(rows / run.training.batch_size)))
    return None
