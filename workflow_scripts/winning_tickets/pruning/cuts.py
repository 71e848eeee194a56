"""The starts of structured pruning and of its control. `cutting.py` carries them out."""

from typing import TYPE_CHECKING, Any

from winning_tickets.artifacts.starts import Reshaped
from winning_tickets.files import Json

if TYPE_CHECKING:
    from winning_tickets.models.calibration import Calibration


class Cut(Reshaped):
    """The heads and neurons that matter least go, from all layers."""

    @property
    def hashed(self) -> Json:
        return super().hashed | {"cut": {"sparsity": self.sparsity}}

    def reshape(self, model: Any, teacher: Any, calibration: "Calibration") -> Any:
        from winning_tickets.pruning.cutting import cut_units

        return cut_units(model, teacher, self.sparsity, calibration)


class CutFromTheTop(Reshaped):
    """Whole layers go, the highest first."""

    @property
    def hashed(self) -> Json:
        return super().hashed | {"cut": {"sparsity": self.sparsity, "from_the_top": True}}

    def reshape(self, model: Any, teacher: Any, calibration: "Calibration") -> Any:
        from winning_tickets.pruning.cutting import drop_top_layers

        return drop_top_layers(model, teacher, self.sparsity, calibration)
