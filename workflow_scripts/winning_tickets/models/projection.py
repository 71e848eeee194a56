"""A teacher's hidden states as a narrower model holds them."""

from typing import NamedTuple

from torch import Tensor


class Projection(NamedTuple):
    # Of each of `ForwardPass.sublayer_states`: (states, the teacher's width).
    means: Tensor
    # (width, the teacher's width)
    directions: Tensor

    def __call__(self, state: Tensor, index: int) -> Tensor:
        return (state.float() - self.means[index]) @ self.directions.T

    def of_layers(self, hidden: list[Tensor]) -> list[Tensor]:
        """Of each layer's output. The rows of filler tokens stay zero."""
        return [
            self(state, 2 * layer) * state.any(dim=1, keepdim=True)
            for layer, state in enumerate(hidden, start=1)
        ]
