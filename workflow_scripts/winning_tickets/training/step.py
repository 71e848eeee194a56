"""One step of training under a mask."""

from itertools import repeat

import torch
from torch import Tensor

from winning_tickets.config.training import Training
from winning_tickets.devices.compute import Tensors
from winning_tickets.devices.graphs import Graphs
from winning_tickets.internals.torch_api import foreach_mul_
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples, Rows
from winning_tickets.pruning.mask import Mask
from winning_tickets.pruning.ramp import Ramp
from winning_tickets.training.objectives import Objective
from winning_tickets.training.state import TrainingState

# Overflows count as divergence once they are this share of about the last 20 steps.
_LARGEST_SHARE, _WEIGHT_OF_A_STEP = 0.3, 0.05


class Stepper:
    """Takes optimizer steps under a mask, which grows if there is a ramp.

    Pruned weights get a gradient of zero, and lose their momentum. AdamW then keeps them at
    exactly zero, so the forward pass needs no mask.
    """

    def __init__(
        self,
        state: TrainingState,
        mask: Mask,
        training: Training,
        objective: Objective,
        ramp: Ramp | None = None,
    ) -> None:
        self.classifier = Classifier(state.model, state.compute, training.batches == "random")
        self.state, self.task, self._objective, self._ramp = state, objective.task, objective, ramp
        if ramp:
            # A resumed run goes on from its saved mask. Merging that into `mask` restores the
            # model's order of matrices, which decides between tied scores.
            so_far = mask.pruned | state.pruned
            mask = Mask({name: pruned.to(state.compute.device) for name, pruned in so_far.items()})
            state.pruned = mask.pruned
        self._overflows = Overflows(state) if state.scaler.is_enabled() else None
        self._max_grad_norm = training.max_grad_norm
        self._masked = {name: state.model.get_parameter(name) for name in mask.pruned}
        # The mask as ones and zeros. Multiplying by them is several times faster than masked_fill.
        self._kept = [torch.empty_like(weight) for weight in self._masked.values()]
        self.prune(mask)
        # A stock forward pass synchronises with the host, which a CUDA graph cannot capture.
        self._graphs = Graphs() if state.compute.graphs and self.classifier.is_packed else None
        if self._graphs:
            self.classifier.capacity.release_spare_memory = self._graphs.drop

    @torch.no_grad()
    def prune(self, mask: Mask) -> None:
        """Switch to another mask of the same matrices, in place, so that CUDA graphs follow."""
        for (name, weight), kept in zip(self._masked.items(), self._kept, strict=True):
            pruned = mask.pruned[name].to(weight.device)
            kept.copy_(~pruned)
            moments = self.state.optimizer.state.get(weight, {}).values()
            for tensor in (weight, *(moment for moment in moments if moment.ndim)):
                tensor.masked_fill_(pruned, 0)

    def step(self, examples: Examples, batch: Rows, learning_rate: float) -> None:
        def accumulate(parts: list[Rows]) -> Tensor:
            # An attempt that ran out of memory may have left gradients behind.
            self.state.optimizer.zero_grad()
            inputs = [self.classifier.inputs(examples, part) for part in parts]
            targets = self._objective.targets(inputs, parts)
            return torch.stack([*map(self._backward, inputs, targets, repeat(len(batch)))]).sum()

        self._grow_mask()
        if self.state.model.training and not self._objective.uses_dropout:
            self.state.model.eval()
        self.state.set_learning_rate(learning_rate)
        if not self._replays(examples, batch):
            self._update(self.classifier.in_parts(accumulate, examples, batch))
        self.state.step += 1

    def _grow_mask(self) -> None:
        state = self.state
        if self._ramp is None:
            return
        if mask := self._ramp.grown(Mask(state.pruned), state.step, state.optimizer):
            state.pruned = mask.pruned
            self.prune(mask)

    def _replays(self, examples: Examples, batch: Rows) -> bool:
        if not self._graphs:
            return False
        return self._graphs.replay(self._whole_step, self.classifier.inputs(examples, batch))

    def _whole_step(self, inputs: Tensors) -> None:
        (target,) = self._objective.targets([inputs], [None])
        self._update(self._backward(inputs, target, len(inputs["labels"])))

    def _backward(self, inputs: Tensors, target: object, batch_size: int) -> Tensor:
        loss = self._objective.loss(self.classifier, inputs, target)
        self.state.scaler.scale(loss / batch_size).backward()
        return loss.detach()

    def _update(self, loss: Tensor) -> None:
        state = self.state
        state.loss.add_(self._overflows.counted(loss) if self._overflows else loss)
        state.scaler.unscale_(state.optimizer)
        self._mask_gradients()
        torch.nn.utils.clip_grad_norm_(state.model.parameters(), self._max_grad_norm, foreach=True)
        state.scaler.step(state.optimizer)
        if self._overflows:
            self._overflows.update_scale(loss)
        state.optimizer.zero_grad()

    def _mask_gradients(self) -> None:
        pairs = zip(self._masked.values(), self._kept, strict=True)
        if used := [(weight.grad, kept) for weight, kept in pairs if weight.grad is not None]:
            foreach_mul_([gradient for gradient, _ in used], [kept for _, kept in used])


class Overflows:
    """Steps whose loss overflows in fp16. The scaler skips them, and none waits for the GPU."""

    def __init__(self, state: TrainingState) -> None:
        self._state = state
        self._share = torch.zeros_like(state.loss)

    def counted(self, loss: Tensor) -> Tensor:
        """The loss to record. A rare overflow counts as an average step of its epoch."""
        state = self._state
        self._share.lerp_((~loss.isfinite()).float(), _WEIGHT_OF_A_STEP)
        steps_in_epoch = state.step - (state.history[-1].steps if state.history else 0)
        average = state.loss / max(1, steps_in_epoch)
        return loss.where(loss.isfinite() | (self._share > _LARGEST_SHARE), average)

    def update_scale(self, loss: Tensor) -> None:
        """No lower scale cures a forward pass, and halving it each time would wear it down to 0."""
        scaler = self._state.scaler
        before = scaler.scale(torch.ones_like(loss))
        scaler.update()
        scaler.update(scaler.scale(torch.ones_like(loss)).where(loss.isfinite(), before))
