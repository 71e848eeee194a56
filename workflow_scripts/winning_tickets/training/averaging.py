"""Averaging the weights along a run, after Madhyastha and Jain (2019)."""

import torch

from winning_tickets.training.state import TrainingState


class Averaging:
    """ASWA takes every step into the mean, and NASWA only one that has strayed unusually far.

    All of it is in the state, and on the device, so that no step waits to read a distance.
    """

    def __init__(self, state: TrainingState, kind: str) -> None:
        self._takes_all = kind == "aswa"
        weights = {name: weight.detach() for name, weight in state.model.named_parameters()}
        if not state.averaging:
            state.averaging = {name: weight.clone() for name, weight in weights.items()}
            state.averaging["counts"] = torch.zeros(3, device=state.compute.device)
        self._weights = list(weights.values())
        self._means = [state.averaging[name] for name in weights]
        # The steps in the mean; and the sum and number of the distances on record.
        self._entries, self._distance, self._distances = state.averaging["counts"]

    def after_step(self, ends_epoch: bool) -> None:
        offsets = torch._foreach_sub(self._weights, self._means)
        enters = torch.ones_like(self._entries)
        if not self._takes_all:
            distance = torch.stack([offset.abs().sum() for offset in offsets]).sum()
            enters = (distance > self._distance / self._distances.clamp(min=1)).float()
            self._distance.mul_(1 - enters).add_(distance)
            self._distances.mul_(1 - enters).add_(1)
        self._entries += enters
        torch._foreach_mul_(offsets, enters / self._entries.clamp(min=1))
        torch._foreach_add_(self._means, offsets)
        if ends_epoch:
            torch._foreach_copy_(self._weights, self._means)
            self._distance.zero_()
            self._distances.zero_()
