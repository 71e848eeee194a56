"""The training loss at intervals, recorded without making a step wait for the GPU."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor

# About so many points in a run that does not stop early, and one at the end of each epoch.
POINTS = 50


class Mark(NamedTuple):
    step: int
    epoch: int
    # How many texts of that epoch have been trained on.
    texts: int


@dataclass
class LossCurve:
    marks: list[Mark] = field(default_factory=list)
    # At each mark, the loss summed over its epoch so far.
    sums: list[Tensor] = field(default_factory=list)

    def add(self, mark: Mark, summed_loss: Tensor) -> None:
        self.marks.append(mark)
        self.sums.append(summed_loss.clone())

    @property
    def stacked_sums(self) -> Tensor:
        return torch.stack(self.sums) if self.sums else torch.empty(0)

    def table(self) -> pd.DataFrame:
        """The content of losses.csv: the mean loss of the texts since the row before."""
        marks = pd.DataFrame(self.marks, columns=Mark._fields, dtype=int)
        marks["sum"] = self.stacked_sums.cpu().double().numpy()
        since = marks[["texts", "sum"]] - marks.groupby("epoch").shift(fill_value=0)
        return marks[["step", "epoch"]].assign(loss=since["sum"] / since["texts"])
