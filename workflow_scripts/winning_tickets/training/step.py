"""One step of training under a mask."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from winning_tickets.pruning.mask import Mask
from winning_tickets.study.config import Training
from winning_tickets.training.classifier import Classifier
from winning_tickets.training.compute import Tensors
from winning_tickets.training.examples import Examples, Rows
from winning_tickets.training.graphs import Graphs
from winning_tickets.training.state import TrainingState


class Stepper:
    """A weight that is zero, with no gradient and no momentum, stays exactly zero under AdamW."""

    def __init__(self, state: TrainingState, mask: Mask, training: Training) -> None:
        self.classifier = Classifier(state.model, state.compute)
        self.state = state
        self._max_grad_norm = training.max_grad_norm
        self._masked = {name: state.model.get_parameter(name) for name in mask.pruned}
        # Ones and zeros, since multiplying by them is several times faster than filling by a mask.
        self._kept = [torch.empty_like(weight) for weight in self._masked.values()]
        self.prune(mask)
        # Stock models wait for the host in mid-step, which a graph cannot do.
        self._graphs = Graphs() if state.compute.graphs and self.classifier.is_packed else None
        if self._graphs:
            self.classifier.release_spare_memory = self._graphs.drop

    @torch.no_grad()
    def prune(self, mask: Mask) -> None:
        """Go on under another mask of the same matrices. In place, so CUDA graphs follow it."""
        for (name, weight), kept in zip(self._masked.items(), self._kept, strict=True):
            pruned = mask.pruned[name].to(weight.device)
            kept.copy_(~pruned)
            moments = self.state.optimizer.state.get(weight, {}).values()
            for tensor in (weight, *(moment for moment in moments if moment.ndim)):
                tensor.masked_fill_(pruned, 0)

    def step(self, examples: Examples, batch: Rows, learning_rate: float) -> None:
        def accumulate(parts: list[Rows]) -> Tensor:
            # What an attempt that ran out of memory has left.
            self.state.optimizer.zero_grad()
            inputs = (self.classifier.inputs(examples, part) for part in parts)
            return torch.stack([self._backward(part, len(batch)) for part in inputs]).sum()

        self.state.set_learning_rate(learning_rate)
        if not self._replays(examples, batch):
            self._update(self.classifier.in_parts(accumulate, examples, batch))
        self.state.step += 1

    def _replays(self, examples: Examples, batch: Rows) -> bool:
        if not self._graphs:
            return False
        return self._graphs.replay(self._whole_step, self.classifier.inputs(examples, batch))

    def _whole_step(self, inputs: Tensors) -> None:
        self._update(self._backward(inputs, len(inputs["labels"])))

    def _backward(self, inputs: Tensors, batch_size: int) -> Tensor:
        loss = self._summed_loss(inputs)
        self.state.scaler.scale(loss / batch_size).backward()
        return loss.detach()

    def _summed_loss(self, inputs: Tensors) -> Tensor:
        return cross_entropy(self.classifier.logits(inputs), inputs["labels"], reduction="sum")

    def _update(self, loss: Tensor) -> None:
        state = self.state
        state.loss.add_(loss)
        state.scaler.unscale_(state.optimizer)
        self._mask_gradients()
        torch.nn.utils.clip_grad_norm_(state.model.parameters(), self._max_grad_norm, foreach=True)
        state.scaler.step(state.optimizer)
        state.scaler.update()
        state.optimizer.zero_grad()

    def _mask_gradients(self) -> None:
        pairs = zip(self._masked.values(), self._kept, strict=True)
        if used := [(weight.grad, kept) for weight, kept in pairs if weight.grad is not None]:
            torch._foreach_mul_([gradient for gradient, _ in used], [kept for _, kept in used])
