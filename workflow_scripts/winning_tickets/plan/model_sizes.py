"""A model's size as its config.json gives it, and the learning rate that usually suits it."""

from pathlib import Path
from typing import NamedTuple, Self

from winning_tickets.artifacts.file_names import PRETRAINED
from winning_tickets.artifacts.inputs import Pretrained
from winning_tickets.config.model_names import SHORT_NAMES
from winning_tickets.files import Json, read_optional_json
from winning_tickets.models.hub import cached


class ModelSize(NamedTuple):
    width: int
    layers: int
    vocabulary: int
    # ALBERT's layers share their weights.
    uses_of_a_weight: int = 1

    @classmethod
    def of_config(cls, config: Json) -> Self | None:
        width, layers, vocabulary = (
            next((config[key] for key in keys if isinstance(config.get(key), int)), 0)
            for keys in _KEYS
        )
        uses = layers // config.get("num_hidden_groups", layers or 1)
        return cls(width, layers, vocabulary, uses) if width and layers else None

    @property
    def prunable_parameters(self) -> int:
        """Four attention matrices, and two feed-forward ones that are four times as large."""
        return 12 * self.layers * self.width**2

    @property
    def parameters(self) -> int:
        return self.prunable_parameters + self.vocabulary * self.width

    @property
    def usual_rate(self) -> float:
        """A rule of thumb: the wider a model, the lower its rate for fine-tuning."""
        return next((rate for width, rate in _RATES.items() if self.width <= width), 1e-5)


# What architectures call the three numbers.
_KEYS = [
    ("hidden_size", "dim", "d_model", "n_embd"),
    ("num_hidden_layers", "n_layers", "n_layer", "num_layers", "encoder_layers"),
    ("vocab_size",),
]
# By the largest width that each is for.
_RATES = {32: 3e-3, 128: 3e-4, 512: 1e-4, 768: 3e-5}
BERT_BASE = ModelSize(768, 12, 30522)
# The students that `shrink` chooses from.
SMALL_STUDENT = "sentence-transformers/all-MiniLM-L6-v2"
DEEP_STUDENT = "sentence-transformers/all-MiniLM-L12-v2"
MULTILINGUAL_STUDENT = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# By hub name, so that these are known before they are fetched.
KNOWN_SIZES = {
    SHORT_NAMES["bert"]: BERT_BASE,
    SHORT_NAMES["roberta"]: ModelSize(768, 12, 50265),
    SHORT_NAMES["distilbert"]: ModelSize(768, 6, 30522),
    SHORT_NAMES["bert-tiny"]: ModelSize(128, 2, 30522),
}


def size_of(model: Pretrained, results: Path) -> ModelSize | None:
    """None for a hub model that is neither known nor fetched yet."""
    folders = [results / model.folder / PRETRAINED]
    folders += [Path(model.path).expanduser()] if model.path else []
    for folder in folders:
        if config := read_optional_json(folder / "config.json"):
            return ModelSize.of_config(config)
    return KNOWN_SIZES.get(str(model.hub_name))


def size_in_hub_cache(model: Pretrained) -> ModelSize | None:
    folder = model.hub_name and cached(model.hub_name, model.revision, with_weights=False)
    return ModelSize.of_config(read_optional_json(folder / "config.json")) if folder else None
