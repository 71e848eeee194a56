"""Choosing a learning rate from a list, by the validation scores of dense runs.

The runs that follow are those of a config that names the winner alone. So a new rate that loses
trains only its own dense runs, and putting the winner in place of the list trains nothing.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

from winning_tickets.artifacts.artifact import read_marker
from winning_tickets.artifacts.file_names import DIVERGED
from winning_tickets.artifacts.run import Run
from winning_tickets.files import Json


@dataclass(frozen=True)
class RateSearch:
    """With a single rate there is nothing to choose, and no result is read."""

    # By rate, in rising order, the dense run of each seed.
    runs: dict[float, list[Run]]
    results: Path
    metric: str

    @property
    def trials(self) -> list[Run]:
        return [run for runs in self.runs.values() for run in runs] if len(self.runs) > 1 else []

    @cached_property
    def diverged(self) -> list[Run]:
        """These have no result, and their rates lose."""
        return [run for run in self.trials if (self.results / run.folder / DIVERGED).exists()]

    @property
    def stable_trials(self) -> list[Run]:
        return [run for run in self.trials if run not in self.diverged]

    @cached_property
    def validations(self) -> dict[Run, Json]:
        """The validation scores of each trial that has finished."""
        markers = {run: self.results / run.folder / run.MARKER for run in self.trials}
        return {run: read_marker(m)["validation"] for run, m in markers.items() if m.exists()}

    @property
    def awaited(self) -> list[Run]:
        """The trials without which the choice is not final."""
        return [run for run in self.stable_trials if run not in self.validations]

    @cached_property
    def rate(self) -> float:
        """The winner or, while trials are awaited, the best so far."""
        return max(self.runs, key=self._merit)

    def scores(self, rate: float) -> list[float]:
        return [validation[self.metric] for validation in self._validations_at(rate)]

    def has_diverged(self, rate: float) -> bool:
        return any(run in self.diverged for run in self.runs[rate])

    def _merit(self, rate: float) -> tuple[float, float]:
        """The mean score. The lower loss breaks a tie, and then the lower rate."""
        if self.has_diverged(rate) or not self.scores(rate):
            return -math.inf, -math.inf
        loss = fmean(validation["loss"] for validation in self._validations_at(rate))
        return round(fmean(self.scores(rate)), 12), -loss

    def _validations_at(self, rate: float) -> list[Json]:
        return [self.validations[run] for run in self.runs[rate] if run in self.validations]
