"""The weights that a run starts from. `training/starting_point.py` loads them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from winning_tickets.files import Json

if TYPE_CHECKING:
    from winning_tickets.artifacts.run import Run
    from winning_tickets.models.calibration import Calibration
    from winning_tickets.models.projection import Projection


@dataclass(frozen=True)
class Start:
    @property
    def hashed(self) -> Json:
        """Its part of the run's settings.json."""
        return {}


@dataclass(frozen=True)
class PretrainedWeights(Start):
    """With a new head, which the run's seed draws."""


@dataclass(frozen=True)
class FineTunedElsewhere(Start):
    """A user's model with its own head, which is only evaluated. Its run has 0 epochs."""


@dataclass(frozen=True)
class FreshWeights(Start):
    """New random weights throughout."""

    @property
    def hashed(self) -> Json:
        return {"start": "fresh"}


@dataclass(frozen=True)
class TrainedWeights(Start):
    run: "Run"

    @property
    def hashed(self) -> Json:
        return {"start": self.run}


class Smaller(NamedTuple):
    model: Any
    # For a model that is narrower than its teacher.
    projection: "Projection | None" = None


@dataclass(frozen=True)
class Reshaped(TrainedWeights, ABC):
    """A run's weights, made into a smaller model that has lost this share of the teacher's.

    A subclass adds its own key to `hashed`. Sizes, costs, figures and exports ask only for this.
    """

    sparsity: float

    @abstractmethod
    def reshape(self, model: Any, teacher: Any, calibration: "Calibration") -> Smaller:
        """Import torch only in here, since planning does without."""
