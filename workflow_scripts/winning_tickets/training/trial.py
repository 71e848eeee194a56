"""A short training of a study's model, which shows whether a device trains right, and how fast."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from winning_tickets.devices.compute import Compute
from winning_tickets.jobs.costs import CHECKED_CPU_TOKENS
from winning_tickets.models.examples import Examples, Rows
from winning_tickets.models.families import family_of
from winning_tickets.models.loading import initial_model
from winning_tickets.models.used_rows import UsedRows
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.prunable import prunable_weights
from winning_tickets.settings.hashed import Training
from winning_tickets.tasks import Task
from winning_tickets.training.loop import learning_rate
from winning_tickets.training.state import TrainingState
from winning_tickets.training.step import Stepper

# Few and short, since a CPU repeats these steps.
_STEPS, _TEXTS, _TOKENS = 8, 8, 32
# One class a batch, or its gradients would cancel and leave mostly rounding error. The class turns
# at a graph's replay and around resuming, so that stale inputs and lost momentum stand out.
_CLASS_BY_STEP = [0, 0, 1, 0, 1, 1, 0, 1]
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
    classes: int
    examples: Examples
    training: Training
    task: Task
    state_file: Path

    def weight_changes(self, compute: Compute, resumes: bool) -> NDArray[np.float32]:
        """What each of some steps without dropout does to a fixed sample of the weights."""
        examples, batches = self._batches_of_one_shape()
        state, mask = self._start(compute)
        stepper = Stepper(state, mask, self.training, self.task)
        weights = [_sample_of_weights(state)]
        schedule = self.training.model_copy(update={"learning_rate": _LEARNING_RATE})
        for step, batch in enumerate(batches):
            if resumes and step == _STEPS // 2:
                state.save(self.state_file)
                del state, stepper
                state, mask = self._start(compute)
                state.restore(self.state_file)
                stepper = Stepper(state, mask, self.training, self.task)
            state.model.eval()
            stepper.step(examples, batch, learning_rate(state.step, _STEPS, schedule))
            weights.append(_sample_of_weights(state))
        for name, pruned in mask.pruned.items():
            if state.model.get_parameter(name).cpu()[pruned].any():
                raise RuntimeError(f"pruned weights of {name} are no longer zero")
        return np.diff(weights, axis=0)

    def timing(self, compute: Compute) -> Timing:
        """Of steps as a run takes them, with its batch size and with dropout."""
        state, mask = self._start(compute)
        stepper = Stepper(state, mask, self.training, self.task)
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
            # The batch that needs most memory. A GPU that is too small says so now.
            seconds_for(1, np.argsort(lengths)[-size:])
        return Timing(seconds, len(typical), int(lengths[typical].sum()))

    def _start(self, compute: Compute) -> tuple[TrainingState, Mask]:
        model = initial_model(self.pretrained, self.classes, 0, self.examples.vocabulary.pad_id)
        mask = Mask({name: w.abs() < w.std() / 4 for name, w in prunable_weights(model).items()})
        if family_of(model.config):
            UsedRows(model, [self.examples])
        state = TrainingState.start(model, self.training, 0, compute)
        if compute.precision == "fp16":
            # From its usual start, the scale would skip the first steps until it fits.
            state.scaler = torch.amp.GradScaler(compute.device.type, init_scale=1024)
        # AdamW moves a weight whose gradient is mere rounding noise as far as any other. With this
        # epsilon it does not, so low precision differs far less from fp32 than a fault does.
        for group in state.optimizer.param_groups:
            group["eps"] = 1e-3
        return state, mask

    def _batches_of_one_shape(self) -> tuple[Examples, list[Rows]]:
        """The longest texts, cut so that a CUDA graph is replayed on new ones at each step."""
        rows = np.resize(np.argsort(-self.examples.lengths, kind="stable"), _STEPS * _TEXTS)
        examples = self.examples.take(rows)
        width = min(_TOKENS, examples.lengths.min())
        lengths = np.tile(np.ceil(np.linspace(width / 2, width, _TEXTS)).astype(np.int64), _STEPS)
        examples = replace(examples, lengths=lengths, labels=np.repeat(_CLASS_BY_STEP, _TEXTS))
        return examples, np.split(np.arange(len(rows)), _STEPS)


def _sample_of_weights(state: TrainingState) -> NDArray[np.float32]:
    weights = [weight.detach().flatten() for weight in state.model.parameters()]
    stride = 1 + sum(map(len, weights)) // _SAMPLED_WEIGHTS
    return torch.cat([weight[::stride] for weight in weights]).cpu().numpy()
