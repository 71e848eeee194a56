"""The sections of the config that enter fingerprints whole. A new key must default to None."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from winning_tickets.settings.schema import Section
from winning_tickets.settings.values import Fraction, Seed, StrictFraction

SPLITS = ("train", "validation", "test")
Averaging = Literal["aswa", "naswa"]


class Split(Section):
    # The fractions of the rows that are held out.
    validation: StrictFraction = 0.05
    test: StrictFraction = 0.05
    seed: Seed = 0

    @model_validator(mode="after")
    def _leaves_training_rows(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("validation and test leave no rows to train on. Lower them.")
        return self


class Training(Section):
    epochs: PositiveInt = 10
    # Training stops early after this many epochs without a better validation score.
    patience: PositiveInt = 3
    batch_size: PositiveInt = 240
    learning_rate: PositiveFloat = 3e-5
    weight_decay: NonNegativeFloat = 0.01
    # The fraction of the steps over which the learning rate rises to its peak.
    warmup: Fraction = 0.06
    max_grad_norm: PositiveFloat = 1.0
    # In tokens. Longer texts are truncated.
    max_length: Annotated[int, Field(ge=4)] = 128
    # Stochastic weight averaging along the run: see `training/averaging.py`.
    averaging: Averaging | None = None

    def overridden_by(self, other: "Training") -> Self:
        return self.model_copy(update=other.model_dump(exclude_unset=True))
