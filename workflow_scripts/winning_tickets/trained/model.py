"""All that it takes to label raw text, from a run's folder or from an exported one."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from transformers import PreTrainedModel

from winning_tickets.files import DamagedError, intact, read_json, require
from winning_tickets.models.loading import load_classifier
from winning_tickets.models.shapes import load_weights
from winning_tickets.settings.values import ExportFormat
from winning_tickets.stages.file_names import ONNX_MODEL, PIPELINE, WEIGHTS
from winning_tickets.tasks import Task, task_named
from winning_tickets.text.cleanings import clean
from winning_tickets.texts import Text, from_parts, parts_of
from winning_tickets.trained.stored_run import StoredRun

_REMEDY = "export the run again"


@dataclass(frozen=True)
class TrainedModel:
    # The folder with the architecture and the tokenizer.
    pretrained: Path
    weights: Path
    classes: list[str]
    max_length: int
    cleaning_steps: list[str]
    word_lists: dict[str, Path]
    # The value of `data.task`. None is single_label.
    kind: str | None = None
    # For a model that reads pairs, the two columns that it was trained on.
    pair: list[int | str] | None = None
    format: ExportFormat = "torch"

    @property
    def task(self) -> Task:
        return task_named(self.kind).with_classes(self.classes)

    @classmethod
    def open(cls, folder: Path) -> Self:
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
        return cls(folder, folder / (ONNX_MODEL if "format" in stored else WEIGHTS), **stored)

    @classmethod
    def of_run(cls, run: StoredRun) -> Self:
        raw = run.raw_files[0]
        return cls(
            pretrained=run.pretrained,
            weights=require(run.folder, WEIGHTS),
            classes=run.metrics["classes"],
            max_length=run.settings["tokens"]["max_length"],
            cleaning_steps=run.cleaned["cleaning_steps"],
            word_lists=run.word_lists,
            kind=raw.get("task"),
            pair=columns if isinstance(columns := raw.get("text_column"), list) else None,
        )

    def cleaned(self, texts: Iterable[str]) -> list[str]:
        return list(clean(texts, self.cleaning_steps, self.word_lists))

    def cleaned_inputs(self, texts: Iterable[Text]) -> list[Text]:
        """Single texts or pairs."""
        sides = zip(*map(parts_of, texts), strict=True)
        return list(map(from_parts, *map(self.cleaned, sides)))

    def load(self, pad_id: int) -> PreTrainedModel:
        model, _ = load_classifier(self.pretrained, len(self.classes), pad_id)
        load_weights(model, self.weights)
        return model
