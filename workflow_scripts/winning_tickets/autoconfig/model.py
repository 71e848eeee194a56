"""What can be told of a model before a study has fetched it."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Self

from winning_tickets.artifacts.file_names import PIPELINE
from winning_tickets.cleaning.cleanings import text_steps
from winning_tickets.config.model_names import canonical_name, is_folder
from winning_tickets.errors import UserError, first_line
from winning_tickets.files import Json, read_json, read_optional_json
from winning_tickets.models.families import family_of
from winning_tickets.models.files import ADAPTER_CONFIG, holds_a_model
from winning_tickets.models.heads import Head, names_a_classifier
from winning_tickets.plan.model_sizes import BERT_BASE, KNOWN_SIZES, ModelSize


@dataclass(frozen=True)
class NamedModel:
    name: str
    size: ModelSize
    # None for a model that is only pretrained.
    head: Head | None
    # What an export of ours says of its input.
    pipeline: Json
    # Its `model_type`, and the most tokens that its tokenizer reads, if that says.
    family: str = "bert"
    length: int | None = None
    can_be_cut: bool = True

    @classmethod
    def of(cls, name: str, is_said_to_be_fine_tuned: bool = False) -> Self:
        """A model with a short name is known without the hub."""
        if not is_folder(name) and (size := KNOWN_SIZES.get(canonical_name(name))):
            return cls(name, size, None, {})
        # These import transformers, which takes seconds.
        from winning_tickets.models.fetch import local_files, plain_model

        folder = local_files(name, with_weights=False)
        if not holds_a_model(folder):
            raise UserError(f"{name} holds no config.json. Name what `save_pretrained` wrote.")
        config = read_optional_json(folder / "config.json")
        is_plain = not (folder / ADAPTER_CONFIG).exists()
        has_head = is_plain and names_a_classifier(config)
        is_pretrained = is_plain and _names_stock_class(config) and not is_said_to_be_fine_tuned
        if not (has_head or is_pretrained):
            with plain_model(name) as files:
                config = read_json(files / "config.json", "save the model again")
                has_head = _weights_hold_head(name, files)
        size = ModelSize.of_config(config) or BERT_BASE
        return cls(
            name,
            size,
            Head.of(config) if has_head else None,
            read_optional_json(folder / PIPELINE),
            config.get("model_type", ""),
            read_optional_json(folder / "tokenizer_config.json").get("model_max_length"),
            family_of(SimpleNamespace(**config)) is not None,
        )

    @property
    def text_columns(self) -> list[int | str]:
        return list(self.pipeline.get("pair") or self.pipeline.get("text_column") or [])

    @property
    def as_given(self) -> Json:
        """The settings that take it as it is, with the cleaning that it was trained with."""
        steps = text_steps(self.pipeline.get("cleaning_steps", []))
        cleaning = "own" if steps else "raw"
        return {
            "models": [self.name],
            "seeds": [1],
            "training": {"epochs": 0, "batch_size": 32},
            "cleaning_steps": {cleaning: steps},
            "cleanings": [cleaning],
        }


def _names_stock_class(config: Json) -> bool:
    import transformers

    return any(name in dir(transformers) for name in config.get("architectures") or [])


def _weights_hold_head(name: str, folder: Path) -> bool:
    from winning_tickets.models.loading import load_classifier
    from winning_tickets.training.vetting import vet_files

    try:
        vet_files(folder)
        return not load_classifier(folder, None, None).missing
    except (UserError, ValueError, OSError, ImportError) as error:
        raise UserError(
            f"{name} does not work as a text classifier. {first_line(error)}."
        ) from None
