"""Regression trains on standardised scores, so that one learning rate suits stars and prices.

Stored weights and predictions are in the labels' own units. Only training knows of the scale.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from winning_tickets.devices.compute import Compute
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples
from winning_tickets.models.loading import output_layer
from winning_tickets.tasks import Array

Weights = dict[str, Tensor]

# The scale need only be rough, since it is taken out again.
_SAMPLED_ROWS = 64


@dataclass(frozen=True)
class ScoreScale:
    # The path of the model's last linear layer, which takes the scale in.
    layer: str
    mean: float
    spread: float

    @classmethod
    def of(cls, model: nn.Module, scores: Array) -> Self:
        name, layer = output_layer(model, 1)
        # A head without a bias, such as GPT-2's, could not take in the mean.
        mean = 0.0 if layer.bias is None else float(scores.mean())
        return cls(name, mean, float(((scores - mean) ** 2).mean() ** 0.5) or 1.0)

    @classmethod
    def of_own_outputs(cls, model: nn.Module, train: Examples) -> Self:
        """For a model that was fine-tuned elsewhere, perhaps in other units than the labels'.

        Under the labels' scale its outputs could be a large constant plus what bf16 rounds away.
        """
        sample = train.take(np.random.RandomState(0).permutation(len(train))[:_SAMPLED_ROWS])
        outputs = Classifier(model, Compute(torch.device("cpu"))).predict(sample, 8, lambda: None)
        return cls.of(model, outputs.double().numpy())

    def standardised(self, examples: Examples) -> Examples:
        return replace(examples, labels=(examples.labels - self.mean) / self.spread)

    def scores(self, outputs: Tensor) -> Tensor:
        return outputs.double() * self.spread + self.mean

    def to_store(self, weights: Weights) -> Weights:
        return self._with_head(weights, self.spread, self.mean)

    def standardise_head(self, model: nn.Module) -> None:
        """The inverse of `to_store`, for a model that was loaded from a stored run."""
        model.load_state_dict(
            self._with_head(model.state_dict(), 1 / self.spread, -self.mean / self.spread)
        )

    def _with_head(self, weights: Weights, factor: float, shift: float) -> Weights:
        shifts = {f"{self.layer}.weight": 0.0, f"{self.layer}.bias": shift}
        return weights | {
            name: (weights[name].double() * factor + added).float()
            for name, added in shifts.items()
            if name in weights
        }
