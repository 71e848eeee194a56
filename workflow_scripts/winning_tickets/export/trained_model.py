"""All that it takes to label raw text: from a run, from an export, or from any fine-tuned model."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from transformers import PreTrainedModel

from winning_tickets.artifacts.file_names import PIPELINE, WEIGHTS
from winning_tickets.cleaning.cleanings import clean
from winning_tickets.config.model_names import canonical_name, may_be_hub_name
from winning_tickets.data.texts import Text, from_parts, parts_of
from winning_tickets.data.unlabelled import TrainedColumns
from winning_tickets.errors import UserError, first_line
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.files import DamagedError, intact, read_json, require
from winning_tickets.models.fetch import plain_model
from winning_tickets.models.files import holds_a_model
from winning_tickets.models.heads import Head
from winning_tickets.models.loading import fine_tuned_model, load_classifier
from winning_tickets.models.shapes import with_weights
from winning_tickets.models.tokenizer import Tokenizer, tokenizer_for
from winning_tickets.plan.formats import EXPORT_FORMATS, TORCH, Format
from winning_tickets.tasks import Task, task_named
from winning_tickets.training.vetting import vet_files

_REMEDY = "export the run again"
_ONE_OUTPUT = (
    "the model's one output is taken for a class's logit. For a score, add --task regression."
)


@dataclass(frozen=True)
class TrainedModel:
    # The folder with the architecture and the tokenizer.
    pretrained: Path
    # A run's. None if that folder has the trained weights itself.
    weights: Path | None
    classes: list[str]
    # None for a given model, which has its own.
    max_length: int | None
    cleaning_steps: list[str]
    word_lists: dict[str, Path]
    # The value of `data.task`. None is single_label.
    kind: str | None = None
    columns: TrainedColumns = field(default_factory=TrainedColumns)
    format: Format = TORCH

    @property
    def task(self) -> Task:
        return task_named(self.kind).with_classes(self.classes)

    def tokenizer(self) -> Tokenizer:
        return tokenizer_for(self.pretrained, self.max_length)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """A run's folder, or an exported one."""
        if not (folder / PIPELINE).is_file():
            return cls.of_run(StoredRun.open(folder))
        stored = read_json(folder / PIPELINE, _REMEDY)
        for name in (WEIGHTS, "config.json", "tokenizer.json", "tokenizer_config.json"):
            if (folder / name).exists():
                intact(folder / name, _REMEDY)
        for name, size in stored.pop("sizes", {}).items():
            if not (folder / name).exists() or (folder / name).stat().st_size < size:
                raise DamagedError(folder / name, _REMEDY)
        stored["word_lists"] = {step: folder / file for step, file in stored["word_lists"].items()}
        texts = stored.pop("pair", None) or stored.pop("text_column", [])
        columns = TrainedColumns(len(texts) > 1, tuple(texts), stored.pop("table_width", None))
        format_ = EXPORT_FORMATS[stored.pop("format", TORCH.name)]
        return cls(folder, None, columns=columns, format=format_, **stored)

    @classmethod
    def of_run(cls, run: StoredRun) -> Self:
        has_own_length = run.was_fine_tuned_elsewhere and not run.is_of_a_student
        limit = None if has_own_length else run.settings["tokens"]["max_length"]
        return cls(
            pretrained=run.pretrained,
            weights=require(run.folder, WEIGHTS),
            classes=run.metrics["classes"],
            max_length=limit,
            cleaning_steps=run.cleaned["cleaning_steps"],
            word_lists=run.word_lists,
            kind=run.raw_files[0].get("task"),
            columns=run.columns,
        )

    @classmethod
    def from_elsewhere(cls, folder: Path, kind: str | None) -> Self:
        """A fine-tuned model, as plain transformers runs it. `kind` settles a task left open."""
        head = Head.of(read_json(folder / "config.json", "save the model again"))
        if kind and kind not in head.kinds:
            raise UserError(f"Its config.json allows only --task {' or '.join(head.kinds)}.")
        if not kind and "regression" in head.kinds[1:]:
            print(f"Warning: {_ONE_OUTPUT}", file=sys.stderr)
        task = task_named(kind or head.kinds[0])
        if not task.has_classes and len(head.names) > 1:
            raise UserError(f"It predicts {len(head.names)} scores, and only one can be written.")
        return cls(folder, None, head.classes(task), None, [], {}, task.kind)

    def cleaned(self, texts: Iterable[str]) -> list[str]:
        return list(clean(texts, self.cleaning_steps, self.word_lists))

    def cleaned_inputs(self, texts: Iterable[Text]) -> list[Text]:
        """Single texts or pairs."""
        sides = zip(*map(parts_of, texts), strict=True)
        return list(map(from_parts, *map(self.cleaned, sides)))

    def load(self, pad_id: int) -> PreTrainedModel:
        if self.weights is None:
            return fine_tuned_model(self.pretrained, pad_id)
        model = load_classifier(self.pretrained, len(self.classes), pad_id).model
        trained: PreTrainedModel = with_weights(model, self.weights)
        return trained


@contextmanager
def opened_model(name: str, kind: str | None = None) -> Iterator[TrainedModel]:
    """A run's folder, an exported one, or any fine-tuned model's folder or hub name."""
    folder = Path(name).expanduser()
    is_model = holds_a_model(folder)
    # A mistyped path is not looked for on the hub.
    is_local = Path(*folder.parts[:1]).exists() or not may_be_hub_name(canonical_name(name))
    if is_local and not folder.is_dir():
        raise UserError(f"There is no folder {name}. Name a run's, a model's, or a hub model.")
    if (folder / PIPELINE).is_file() or (is_local and not is_model):
        yield TrainedModel.open(folder)
        return
    with plain_model(name) as files:
        try:
            vet_files(files)
            is_ours = (files / PIPELINE).is_file()
            trained = (
                TrainedModel.open(files) if is_ours else TrainedModel.from_elsewhere(files, kind)
            )
            trained.load(trained.tokenizer().vocabulary.pad_id)
        except (UserError, ValueError, OSError, ImportError) as error:
            raise UserError(f"{name} cannot label texts. {first_line(error)}.") from None
        yield trained
