"""A split as token ids."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import safe_open

from winning_tickets.errors import UserError
from winning_tickets.files import write_bytes

Rows = NDArray[np.intp]
_PER_ROW = ("ids", "labels", "starts", "lengths")
_ARRAYS = (*_PER_ROW, "tokens")


@dataclass(frozen=True)
class Vocabulary:
    """Identifies the tokenizer that made a split's ids, and says how to pad them."""

    digest: str
    pad_id: int
    pad_left: bool


@dataclass(frozen=True)
class Examples:
    """The text of row i is `tokens[starts[i]:][:lengths[i]]`. No padding is stored."""

    ids: NDArray[np.int64]
    labels: NDArray[np.int64]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    tokens: NDArray[np.int32]
    vocabulary: Vocabulary

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Rows) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in _PER_ROW})

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        metadata = {"vocabulary": json.dumps(asdict(self.vocabulary))}
        write_bytes(path, safetensors.numpy.save(arrays, metadata))

    @classmethod
    def load(cls, path: Path, expected: Vocabulary) -> Self:
        """Refuses another tokenizer's ids: a model would train badly on them, with no error."""
        with safe_open(path, "numpy") as file:
            if Vocabulary(**json.loads(file.metadata()["vocabulary"])) != expected:
                raise UserError(
                    f"{path} was made by another tokenizer than this model's. "
                    f"Delete {path.parent} to make it again."
                )
            return cls(**{name: file.get_tensor(name) for name in _ARRAYS}, vocabulary=expected)


def in_batches(rows: Rows, size: int) -> list[Rows]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
