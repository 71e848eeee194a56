"""The sections of the config that enter fingerprints whole. A new key must default to None."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializerFunctionWrapHandler,
    field_serializer,
    field_validator,
    model_serializer,
    model_validator,
)

from winning_tickets.settings.schema import Section
from winning_tickets.settings.values import Column, Fraction, Rates, Seed, StrictFraction

SPLITS = ("train", "validation", "test")
Averaging = Literal["aswa", "naswa"]
_LEARNING_RATE = 3e-5


class Split(Section):
    # The fractions of the rows that are held out.
    validation: StrictFraction = 0.05
    test: StrictFraction = 0.05
    seed: Seed = 0
    # Rows with one value in this column, such as a customer's, stay in one split.
    group_column: Column | None = None
    # The rows with the latest dates or highest numbers in this column are held out.
    order_column: Column | None = None
    # The order of day, month and year, for dates whose digits leave it open.
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    # Classes with fewer distinct texts outside ready-made held-out files are left out.
    min_class_rows: PositiveInt | None = None

    @model_validator(mode="after")
    def _leaves_training_rows(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("validation and test leave no rows to train on. Lower them.")
        if self.group_column is not None and self.order_column is not None:
            raise ValueError("set group_column or order_column, not both.")
        return self


class _TrainingApartFromRate(Section):
    # With 0, the model is fine-tuned already, and keeps its head.
    epochs: NonNegativeInt = 10
    # Training stops early after this many epochs without a better validation score.
    patience: PositiveInt = 3
    batch_size: PositiveInt = 240
    # Which texts share a batch: see `training/batches.py`.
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

    @field_validator("class_weights", mode="before")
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

    @field_serializer("class_weights")
    def _by_class(self, weights: Any) -> Any:
        return dict(weights) if isinstance(weights, tuple) else weights


class Training(_TrainingApartFromRate):
    """How one run trains."""

    learning_rate: PositiveFloat = _LEARNING_RATE

    @model_serializer(mode="wrap")
    def _as_stored(self, dump: SerializerFunctionWrapHandler) -> Any:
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
