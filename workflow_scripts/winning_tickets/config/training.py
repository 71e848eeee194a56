"""The section `training`. It enters fingerprints whole, so a new key must default to None."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from winning_tickets.config.schema import Section
from winning_tickets.config.values import Fraction, Rates

Averaging = Literal["aswa", "naswa"]
_LEARNING_RATE = 3e-5


class _TrainingApartFromRate(Section):
    # With 0, the model is fine-tuned already, and keeps its head.
    epochs: NonNegativeInt = 10
    # Training stops early after this many epochs without a better validation score.
    patience: PositiveInt = 3
    batch_size: PositiveInt = 240
    # Which texts share a batch: see `training/loop.py`.
    batches: Literal["random", "by_length"] = "random"
    weight_decay: NonNegativeFloat = 0.01
    # The fraction of the steps over which the learning rate rises to its peak.
    warmup: Fraction = 0.06
    max_grad_norm: PositiveFloat = 1.0
    # In tokens. Longer texts are truncated.
    max_length: Annotated[int, Field(ge=4)] = 128
    # Stochastic weight averaging along the run: see `training/averaging.py`.
    averaging: Averaging | None = None
    # How much each class counts in the loss. Held as pairs, so that a run stays hashable.
    class_weights: Literal["balanced"] | tuple[tuple[str, float], ...] | None = None

    @pydantic.field_validator("class_weights", mode="before")
    @classmethod
    def _is_balanced_or_by_class(cls, weights: Any) -> Any:
        if weights == "balanced":
            return weights
        try:
            if isinstance(weights, Mapping) and weights:
                pairs = sorted((str(name), float(weight)) for name, weight in weights.items())
                if all(0 < weight < math.inf for _, weight in pairs):
                    return tuple(pairs)
        except (TypeError, ValueError):
            pass
        raise ValueError("write balanced, or weights above 0 by class, as in {spam: 5}.")

    @pydantic.field_serializer("class_weights")
    def _by_class(self, weights: Any) -> Any:
        return dict(weights) if isinstance(weights, tuple) else weights


class Training(_TrainingApartFromRate):
    """How one run trains."""

    learning_rate: PositiveFloat = _LEARNING_RATE

    @pydantic.model_serializer(mode="wrap")
    def _as_stored(self, dump: pydantic.SerializerFunctionWrapHandler) -> Any:
        """Stored runs without the key `batches` were by length, and keep their fingerprints."""
        return {key: v for key, v in dump(self).items() if (key, v) != ("batches", "by_length")}


class TrainingSettings(_TrainingApartFromRate):
    """The section `training` as it is written, where the rate may be a list to choose from."""

    learning_rate: Rates = _LEARNING_RATE

    def overridden_by(self, other: "TrainingSettings") -> Self:
        return self.model_copy(update={key: getattr(other, key) for key in other.model_fields_set})

    @property
    def rates(self) -> list[float]:
        rates = self.learning_rate
        return rates if isinstance(rates, list) else [rates]

    def at(self, rate: float) -> Training:
        return Training.model_validate(self.model_dump() | {"learning_rate": rate})
