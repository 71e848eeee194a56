"""One run from end to end: load the data, train, evaluate and save."""

import logging
import math
from pathlib import Path

from transformers import PreTrainedModel

from winning_tickets.artifacts import upgrades
from winning_tickets.artifacts.file_names import STATE, UNLABELLED
from winning_tickets.artifacts.run import Run
from winning_tickets.artifacts.store import Store
from winning_tickets.config.data import SPLITS
from winning_tickets.data.drawing import subsample
from winning_tickets.devices.compute import Compute
from winning_tickets.files import Json, require
from winning_tickets.models.examples import Examples
from winning_tickets.models.families import family_of
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.loading import vocabulary_size
from winning_tickets.models.used_rows import UsedRows
from winning_tickets.pruning.ramp import Ramp
from winning_tickets.tasks import Task
from winning_tickets.training.checkpoints import Checkpoints
from winning_tickets.training.distillation import Distillation, ProjectedDistillation
from winning_tickets.training.loop import decay_by, fit, total_steps
from winning_tickets.training.objectives import LabelLoss, Objective, OutputLoss
from winning_tickets.training.outcome import Outcome, Size
from winning_tickets.training.progress import ProgressReporter
from winning_tickets.training.score_scale import ScoreScale
from winning_tickets.training.starting_point import StartingPoint, load_split, starting_point
from winning_tickets.training.state import TrainingState
from winning_tickets.training.step import Stepper
from winning_tickets.training.student_texts import filled_up
from winning_tickets.training.tutoring import tutored_examples

log = logging.getLogger(__name__)


def train(store: Store, run: Run, compute: Compute, checkpoint_minutes: float) -> Json:
    """Fill the run's folder, and return the content of its metrics.json."""
    folder, training, splits = store.folder(run), run.training, _examples(store, run)
    train, validation, task = splits["train"], splits["validation"], store.task_of(run)
    real_texts = _with_unlabelled(store, run, train)
    if run.is_student:
        texts = tutored_examples(store, run, train, compute)
    else:
        texts = _with_made_up(store, run, real_texts)
    steps, last_step = total_steps(len(texts), training), _last_step(store, run, len(texts))
    work = f"Training on {len(texts)} texts" if run.trains else "Evaluating the model as it is"
    log.info("%s (%s)", work, compute)

    with ProgressReporter(folder, last_step or steps, compute.device.type) as reporter:
        start = starting_point(store, run, real_texts, compute)
        model, mask, teacher, _ = start
        scale = None if task.has_classes else _score_scale(run, start, train, texts)
        if scale:
            texts, validation = scale.standardised(texts), scale.standardised(validation)
            for stored in filter(
                None, [model if run.start_run or not run.trains else None, teacher]
            ):
                scale.standardise_head(stored)
        # What pruning is measured against. A reshaped model has it no longer, but its teacher does.
        uncut = Size.of(teacher or model, run)
        needs_all_rows = _needs_all_rows(run, model, folder / STATE)
        used_rows = None if needs_all_rows else UsedRows(model, [texts, *splits.values()])
        if used_rows and teacher:
            UsedRows(teacher, [texts, *splits.values()])
        seed = run.seed if run.order_seed is None else run.order_seed
        state = TrainingState.start(
            model, training, seed, compute, last_step, loss_breaks_ties=run.metric is not None
        )
        checkpoints = Checkpoints(state, folder / STATE, checkpoint_minutes)

        def tick() -> None:
            reporter.tick(state.step)
            checkpoints.tick()

        with checkpoints.resumed():
            ramp = Ramp(run, steps, model) if run.ramp else None
            objective = _objective(run, task, start, train, compute)
            if isinstance(objective, Distillation) and _remembers(run, compute):
                objective.remember(texts, training, tick)
            stepper = Stepper(state, mask, training, objective, ramp)
            classifier = fit(stepper, texts, validation, training, seed, tick)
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
            outcome = Outcome(store, run, state, splits, task, logits)
            outcome.save(weights)

    if peak := compute.peak_gpu_bytes():
        log.info("Most GPU memory held: %.2f GB", peak / 1e9)
    metrics = outcome.metrics(model, uncut)
    if (score := metrics["score"]) is not None:
        log.info("Test %s %.4f at sparsity %.4f", task.metric, score, metrics["sparsity"])
    return metrics


def _objective(
    run: Run, task: Task, start: StartingPoint, train: Examples, compute: Compute
) -> Objective:
    if start.teacher:
        distillation = (
            ProjectedDistillation(start.teacher, task, compute, start.projection)
            if start.projection
            else Distillation(start.teacher, task, compute)
        )
        if weight := run.learns_from.weight_of_states:
            distillation.weight_of_states = weight
        return distillation
    if run.is_student:
        return OutputLoss(task)
    if not run.trains:
        return LabelLoss(task)
    return LabelLoss.of(run.training, task, train, compute.device)


def _remembers(run: Run, compute: Compute) -> bool:
    return run.is_reshaped and run.training.epochs > 1 and compute.device.type == "cpu"


def _score_scale(run: Run, start: StartingPoint, train: Examples, texts: Examples) -> ScoreScale:
    if run.is_student:
        return ScoreScale.of(start.model, texts.labels)
    if run.was_fine_tuned_elsewhere:
        return ScoreScale.of_own_outputs(start.teacher or start.model, train)
    return ScoreScale.of(start.model, train.labels)


def _needs_all_rows(run: Run, model: PreTrainedModel, state: Path) -> bool:
    """Whether `UsedRows` would be wrong, or of no use."""
    # A model without a family record may share its embeddings between modules.
    if not family_of(model.config):
        return True
    changes_unused_rows = run.prunes_embeddings or run.training.averaging
    trains_no_rows = run.is_reshaped or not run.trains
    return bool(
        changes_unused_rows or trains_no_rows or upgrades.was_saved_with_all_rows(model, state)
    )


def _examples(store: Store, run: Run) -> dict[str, Examples]:
    splits = {name: load_split(store, run.tokens, name) for name in SPLITS}
    if run.train_fraction < 1:
        train, seed = splits["train"], run.tokens.cleaned.splits.split.seed
        strata = run.task.strata(train.labels)
        splits["train"] = train.take(subsample(train.ids, strata, run.train_fraction, seed))
    return splits


def _with_unlabelled(store: Store, run: Run, train: Examples) -> Examples:
    if not (unlabelled := run.learns_from.unlabelled):
        return train
    return train.followed_by(
        Examples.load(require(store.folder(unlabelled), UNLABELLED), train.vocabulary)
    )


def _with_made_up(store: Store, run: Run, real: Examples) -> Examples:
    if not (tokens := run.learns_from.least_tokens):
        return real
    vocabulary = vocabulary_size(pretrained_files(store.folder(run.tokens.model)))
    return filled_up(real, tokens, vocabulary, run.seed)


def _last_step(store: Store, run: Run, rows: int) -> int | None:
    """The step whose weights are kept, or None to stop early and keep the best epoch's."""
    if run.ramp or run.is_reshaped or run.is_student:
        # An earlier epoch may not have reached the target sparsity, or is further from the teacher.
        # And a model that held-out labels have chosen could not be judged on them.
        return total_steps(rows, run.training)
    if run.stop and run.full_run:
        # Counted up to the epoch that the full run kept, so that a rewind near 1 comes near it.
        epochs = store.summary(run.full_run)["best_epoch"]
        return max(1, round(run.stop * epochs * math.ceil(rows / run.training.batch_size)))
    return None
