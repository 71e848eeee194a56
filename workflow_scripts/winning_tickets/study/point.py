"""A run in one of its roles."""

from dataclasses import dataclass

from winning_tickets.files import Json
from winning_tickets.study.stages import Run


@dataclass(frozen=True)
class Point:
    """A row of runs.csv: a run in one of its roles, under the names that the config uses."""

    model: str
    cleaning: str
    method: str
    run: Run
    rewind: float | None = None

    @property
    def key(self) -> Json:
        """The columns that it shares with the same point of other seeds."""
        named = {"model": self.model, "cleaning": self.cleaning, "method": self.method}
        return named | {"rewind": self.rewind, "target_sparsity": self.run.sparsity}

    @property
    def series(self) -> tuple[str, str, str, float | None]:
        """What it shares with the points of other seeds and sparsities."""
        return self.model, self.cleaning, self.method, self.rewind

    @property
    def has_own_mask(self) -> bool:
        return self.run.mask is not None and self.method != "reinit"
