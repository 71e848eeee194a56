"""Aggressive stochastic weight averaging (ASWA) and its norm-filtered form (NASWA).

Both are from Madhyastha and Jain (2019).
"""

import torch

from winning_tickets.internals import torch_api
from winning_tickets.training.state import TrainingState


class Averaging:
    """ASWA averages the weights after every step, and NASWA only those far from the running mean.

    Each epoch ends by setting the weights to the mean. The counts stay on the device, so that no
    step waits for the GPU, and in the training state, so that a run resumes.
    """

    def __init__(self, state: TrainingState, kind: str) -> None:
        self._takes_all = kind == "aswa"
        weights = {name: weight.detach() for name, weight in state.model.named_parameters()}
        if not state.averaging:
            state.averaging = {name: weight.clone() for name, weight in weights.items()}
            state.averaging["counts"] = torch.zeros(3, device=state.compute.device)
        self._weights = list(weights.values())
        self._means = [state.averaging[name] for name in weights]
        # How many steps the mean holds, and the sum and count of recent distances from it.
        self._entries, self._distance, self._distances = state.averaging["counts"]

    def after_step(self, ends_epoch: bool) -> None:
        offsets = torch_api.foreach_sub(self._weights, self._means)
        enters = torch.ones_like(self._entries)
        if not self._takes_all:
            distance = torch.stack([offset.abs().sum() for offset in offsets]).sum()
            enters = (distance > self._distance / self._distances.clamp(min=1)).float()
            self._distance.mul_(1 - enters).add_(distance)
            self._distances.mul_(1 - enters).add_(1)
        self._entries += enters
        torch_api.foreach_mul_(offsets, enters / self._entries.clamp(min=1))
        torch_api.foreach_add_(self._means, offsets)
        if ends_epoch:
            torch_api.foreach_copy_(self._weights, self._means)
            self._distance.zero_()
            self._distances.zero_()
