"""A trained model's cleaning, from Python."""

import os
from collections.abc import Callable
from pathlib import Path

from winning_tickets.export.trained_model import TrainedModel


def cleaner(folder: str | os.PathLike[str]) -> Callable[[str], str]:
    """The function that cleans a raw text for an exported model, or for a run."""
    trained = TrainedModel.open(Path(folder).expanduser())
    return lambda text: trained.cleaned([text])[0]
