"""The starts that make a model smaller. `cutting.py` and `narrowing/` carry them out."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from winning_tickets.artifacts.starts import Reshaped, Smaller
from winning_tickets.files import Json

if TYPE_CHECKING:
    from winning_tickets.models.calibration import Calibration


class Cut(Reshaped):
    """The heads and neurons that matter least go, from all layers."""

    @property
    def hashed(self) -> Json:
        return super().hashed | {"cut": {"sparsity": self.sparsity}}

    def reshape(self, model: Any, teacher: Any, calibration: "Calibration") -> Smaller:
        from winning_tickets.pruning.cutting import cut_units

        return Smaller(cut_units(model, teacher, self.sparsity, calibration))


class CutFromTheTop(Reshaped):
    """Whole layers go, the highest first."""

    @property
    def hashed(self) -> Json:
        return super().hashed | {"cut": {"sparsity": self.sparsity, "from_the_top": True}}

    def reshape(self, model: Any, teacher: Any, calibration: "Calibration") -> Smaller:
        from winning_tickets.pruning.cutting import drop_top_layers

        return Smaller(drop_top_layers(model, teacher, self.sparsity, calibration))


@dataclass(frozen=True)
class Narrowed(Reshaped):
    """The hidden states lose dimensions, and then heads and neurons go."""

    # None follows from the sparsity.
    width: int | None = None

    @property
    def hashed(self) -> Json:
        return super().hashed | {"narrow": {"sparsity": self.sparsity, "width": self.width}}

    def reshape(self, model: Any, teacher: Any, calibration: "Calibration") -> Smaller:
        from winning_tickets.pruning.narrowing import narrowed

        return Smaller(*narrowed(model, teacher, self.sparsity, self.width, calibration))
