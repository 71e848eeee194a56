"""A split as token ids."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import safe_open

from winning_tickets.errors import UserError
from winning_tickets.files import Json, write_bytes

Rows = NDArray[np.intp]
_PER_ROW = ("ids", "labels", "starts", "lengths", "groups")
_ARRAYS = (*_PER_ROW, "tokens", "segments")
_LONG_TEXT = 512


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
    # As the task encodes them. A split without labels has the shape (rows, 0) here.
    labels: NDArray[Any]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    tokens: NDArray[np.int32]
    vocabulary: Vocabulary
    # For pairs and given models, each token's segment id, if the tokenizer makes them.
    segments: NDArray[np.int8] | None = None
    # Under `split.group_column`, the id of the first row of each row's group.
    groups: NDArray[np.int64] | None = None

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def has_labels(self) -> bool:
        return self.labels.size > 0

    def take(self, rows: Rows) -> Self:
        taken: Json = {name: array[rows] for name, array in self._arrays(_PER_ROW).items()}
        return replace(self, **taken)

    def of_places(self, texts: list[Rows]) -> Self:
        """New texts without labels. Each is given as places in `tokens`."""
        lengths, places = np.array([len(text) for text in texts]), np.concatenate(texts)
        segments = None if self.segments is None else self.segments[places]
        ids, starts = np.arange(len(texts)), lengths.cumsum() - lengths
        return type(self)(
            ids, 0 * ids, starts, lengths, self.tokens[places], self.vocabulary, segments
        )

    def followed_by(self, other: Self) -> Self:
        """The texts of both, without labels."""
        ids = np.arange(len(self) + len(other))
        starts = np.concatenate([self.starts, len(self.tokens) + other.starts])
        names = self._arrays(("lengths", "tokens", "segments"))
        joined: Json = {
            name: np.concatenate([own, getattr(other, name)]) for name, own in names.items()
        }
        return replace(self, ids=ids, labels=0 * ids, starts=starts, groups=None, **joined)

    def has_the_inputs_of(self, other: Self) -> bool:
        """No segment ids count as zeros."""
        one, two = (0 if own.segments is None else own.segments for own in (self, other))
        is_same = np.array_equal(self.tokens, other.tokens) and bool(np.all(one == two))
        return is_same and self.vocabulary == other.vocabulary

    def _arrays(self, names: tuple[str, ...]) -> dict[str, NDArray[Any]]:
        return {name: array for name in names if (array := getattr(self, name)) is not None}

    def save(self, path: Path) -> None:
        metadata = {"vocabulary": json.dumps(asdict(self.vocabulary))}
        write_bytes(path, safetensors.numpy.save(self._arrays(_ARRAYS), metadata))

    @classmethod
    def load(cls, path: Path, expected: Vocabulary) -> Self:
        """Refuses another tokenizer's ids: a model would train badly on them, with no error."""
        with safe_open(path, "numpy") as file:
            vocabulary = Vocabulary(**json.loads(file.metadata()["vocabulary"]))
            if vocabulary.digest != expected.digest:
                raise UserError(
                    f"{path} was made by another tokenizer than this model's. "
                    f"Delete {path.parent} to make it again."
                )
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        return cls(**arrays, vocabulary=vocabulary)


def in_batches(rows: Rows, size: int) -> list[Rows]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def prediction_batches(examples: Examples, size: int, may_pad: bool) -> list[Rows]:
    """From the shortest texts to the longest. Padding changes the logits of some architectures."""
    order = np.argsort(examples.lengths, kind="stable")
    groups = [order]
    if not may_pad:
        groups = np.split(order, 1 + np.flatnonzero(np.diff(examples.lengths[order])))
    batches = []
    for batch in (batch for rows in groups for batch in in_batches(rows, size)):
        # Attention takes memory by the square of the length, so very long texts go in fewer.
        fitting = size * (_LONG_TEXT / examples.lengths[batch[-1]]) ** 2
        batches += in_batches(batch, max(1, int(fitting)))
    return batches


def in_order_of_rows(batches: list[Rows]) -> Rows:
    """The index that undoes the order of the batches."""
    return np.argsort(np.concatenate(batches))
