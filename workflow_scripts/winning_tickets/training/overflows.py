"""Steps whose loss overflows in fp16. The loss scaler skips them, and no step waits for the GPU."""

import torch
from torch import Tensor

from winning_tickets.training.state import TrainingState

# Overflows count as divergence once they are this share of about the last 20 steps.
_LARGEST_SHARE, _WEIGHT_OF_A_STEP = 0.3, 0.05


class Overflows:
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
