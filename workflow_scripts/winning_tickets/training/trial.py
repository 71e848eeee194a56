"""A short training run for `check`, which shows whether a device trains correctly and how fast."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from winning_tickets.config.training import Training
from winning_tickets.devices.compute import Compute
from winning_tickets.models.examples import Examples, Rows
from winning_tickets.models.families import family_of
from winning_tickets.models.loading import initial_model
from winning_tickets.models.used_rows import UsedRows
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.tasks import Task
from winning_tickets.training.budgets import CHECKED_CPU_TOKENS
from winning_tickets.training.loop import learning_rate
from winning_tickets.training.objectives import LabelLoss
from winning_tickets.training.state import TrainingState
from winning_tickets.training.step import Stepper

# The steps are few and small, since a CPU must repeat them as the reference.
_STEPS, _TEXTS, _TOKENS = 8, 8, 32
# Each batch has one label, since mixed labels' gradients would cancel and leave mostly rounding.
# The label flips at a graph's replay and at the resume, to expose stale inputs and lost momentum.
_LABEL_BY_STEP = [0, 0, 1, 0, 1, 1, 0, 1]
# Low, so that rounding errors do not grow from step to step.
_LEARNING_RATE = 3e-5
_SAMPLED_WEIGHTS = 200_000
_SECONDS_TO_TIME = 2


@dataclass(frozen=True)
class Timing:
    step_seconds: float
    step_texts: int
    step_tokens: int


@dataclass(frozen=True)
class Trial:
    pretrained: Path
    examples: Examples
    training: Training
    task: Task
    state_file: Path

    def weight_changes(self, compute: Compute, with_resume: bool) -> NDArray[np.float32]:
        """Each step's change to a fixed sample of the weights, without dropout: [steps, sample]."""
        examples, batches = self._batches_of_one_shape()
        state, mask = self._start(compute)
        stepper = Stepper(state, mask, self.training, LabelLoss(self.task))
        weights = [_sample_of_weights(state)]
        schedule = self.training.model_copy(update={"learning_rate": _LEARNING_RATE})
        for step, batch in enumerate(batches):
            if with_resume and step == _STEPS // 2:
                state.save(self.state_file)
                del state, stepper
                state, mask = self._start(compute)
                state.restore(self.state_file)
                stepper = Stepper(state, mask, self.training, LabelLoss(self.task))
            state.model.eval()
            stepper.step(examples, batch, learning_rate(state.step, _STEPS, schedule))
            weights.append(_sample_of_weights(state))
        for name, pruned in mask.pruned.items():
            if state.model.get_parameter(name).cpu()[pruned].any():
                raise RuntimeError(f"pruned weights of {name} are no longer zero")
        return np.diff(weights, axis=0)

    def timing(self, compute: Compute) -> Timing:
        """Time training steps as a real run takes them, with its batch size and with dropout."""
        state, mask = self._start(compute)
        stepper = Stepper(state, mask, self.training, LabelLoss(self.task))
        state.model.train()
        lengths, size = self.examples.lengths, self.training.batch_size
        is_gpu = compute.device.type == "cuda"
        if not is_gpu:
            size = min(size, max(1, int(CHECKED_CPU_TOKENS / lengths.mean())))
        typical = np.argsort(abs(lengths - lengths.mean()), kind="stable")[:size]

        def seconds_for(steps: int, batch: Rows) -> float:
            start = time.perf_counter()
            for _ in range(steps):
                stepper.step(self.examples, batch, _LEARNING_RATE)
            # Waits for a GPU to finish.
            state.loss.item()
            return time.perf_counter() - start

        # The first step compiles, and the second is captured as a graph.
        seconds_for(2 if compute.graphs else 1, typical)
        seconds = seconds_for(1, typical)
        if steps := int(_SECONDS_TO_TIME / seconds):
            seconds = seconds_for(steps, typical) / steps
        if is_gpu:
            # Also try the batch of the longest texts, so that too small a GPU fails now.
            seconds_for(1, np.argsort(lengths)[-size:])
        return Timing(seconds, len(typical), int(lengths[typical].sum()))

    def _start(self, compute: Compute) -> tuple[TrainingState, Mask]:
        model = initial_model(
            self.pretrained, len(self.task.classes), 0, self.examples.vocabulary.pad_id
        )
        mask = Mask({name: w.abs() < w.std() / 4 for name, w in prunable_weights(model).items()})
        if family_of(model.config):
            UsedRows(model, [self.examples])
        state = TrainingState.start(model, self.training, 0, compute)
        if compute.precision == "fp16":
            # The default initial loss scale would overflow, and the first steps would be skipped.
            state.scaler = torch.amp.GradScaler(compute.device.type, init_scale=1024)
        # AdamW normalises gradients, which turns rounding noise into full-size updates. A large
        # epsilon damps those, so that low precision differs far less from fp32 than a bug does.
        for group in state.optimizer.param_groups:
            group["eps"] = 1e-3
        return state, mask

    def _batches_of_one_shape(self) -> tuple[Examples, list[Rows]]:
        """Cut the longest texts into batches of one shape, so that one CUDA graph serves all."""
        rows = np.resize(np.argsort(-self.examples.lengths, kind="stable"), _STEPS * _TEXTS)
        examples = self.examples.take(rows)
        width = min(_TOKENS, examples.lengths.min())
        lengths = np.tile(np.ceil(np.linspace(width / 2, width, _TEXTS)).astype(np.int64), _STEPS)
        # With several labels a text, all of a row's are 0 or all are 1.
        labels = np.empty_like(examples.labels)
        labels.T[:] = np.repeat(_LABEL_BY_STEP, _TEXTS)
        examples = replace(examples, lengths=lengths, labels=labels)
        return examples, np.split(np.arange(len(rows)), _STEPS)


def _sample_of_weights(state: TrainingState) -> NDArray[np.float32]:
    weights = [weight.detach().flatten() for weight in state.model.parameters()]
    stride = 1 + sum(map(len, weights)) // _SAMPLED_WEIGHTS
    return torch.cat([weight[::stride] for weight in weights]).cpu().numpy()
