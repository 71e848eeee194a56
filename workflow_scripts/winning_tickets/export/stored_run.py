"""A finished run and what it was made from, found from its folder alone, with no config."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from winning_tickets.artifacts import upgrades
from winning_tickets.artifacts.artifact import SETTINGS, Artifact, read_marker
from winning_tickets.artifacts.file_names import JAMSPELL_MODEL, METRICS
from winning_tickets.artifacts.inputs import WordList
from winning_tickets.artifacts.run import COPIED, Run
from winning_tickets.data.unlabelled import TrainedColumns
from winning_tickets.errors import UserError
from winning_tickets.files import Json, read_json, require
from winning_tickets.models.examples import Examples, Vocabulary
from winning_tickets.models.fetch import pretrained_files
from winning_tickets.models.heads import Head, with_a_logit_for_each
from winning_tickets.tasks import Array, Task, task_named


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    results: Path
    settings: Json
    metrics: Json

    @classmethod
    def open(cls, folder: Path) -> Self:
        if not (folder / SETTINGS).is_file() or "seed" not in read_json(folder / SETTINGS):
            raise UserError(
                f"{folder} is not a run's folder. Join the results folder and a `path` from "
                "tables/runs.csv, as in results/runs/bert/seed1/one_shot-0.5-0123456789."
            )
        if not (folder / METRICS).is_file():
            raise UserError(f"The run {folder} has not finished. See `winning-tickets status`.")
        # A run's folder is in RESULTS/runs/MODEL/SEED. That folder or `runs` may be a symlink.
        results = Path(os.path.normpath(folder.absolute() / "../../../.."))
        if not (results / "models").is_dir():
            results = (folder / "../../../..").resolve()
        settings, metrics = read_json(folder / SETTINGS), read_marker(folder / METRICS)
        metrics = upgrades.summary(Run, metrics)
        return cls(folder.resolve(), results, settings, metrics)

    @property
    def cleaned(self) -> Json:
        settings: Json = self.settings["tokens"]["cleaned"]
        return settings

    @property
    def raw_files(self) -> list[Json]:
        data = self.cleaned["splits"]["data"]
        return data if isinstance(data, list) else [data]

    @property
    def task(self) -> Task:
        settings = self.settings
        task = task_named(
            self.raw_files[0].get("task"), settings.get("metric"), settings.get("positive_class")
        )
        return task.with_classes(self.metrics["classes"])

    @property
    def pretrained(self) -> Path:
        return self._model_of(self.settings)

    def _model_of(self, run: Json) -> Path:
        return pretrained_files(self._find("models/*", run["tokens"]["model"], "pretrained model"))

    @property
    def is_of_a_student(self) -> bool:
        """Whether it is a student of another model, whole or cut."""
        return "student" in (self.settings["teacher"] if self.is_cut else self.settings)

    @property
    def is_cut(self) -> bool:
        return "uncut_layers" in self.metrics

    @property
    def has_mask(self) -> bool:
        return "mask" in self.settings

    @property
    def origin(self) -> Json:
        """The settings of the dense run that this one descends from, which may be itself."""
        settings = self.settings
        # Under a ramp, the teacher is the mask's source.
        while isinstance(settings.get("teacher"), dict):
            settings = settings["teacher"]
        # A transferred mask comes from another data set's run, which is no ancestor.
        while (mask := settings.get("mask", {})).get("source") and mask["ranking"] != COPIED:
            settings = mask["source"]
        return settings

    @property
    def was_fine_tuned_elsewhere(self) -> bool:
        return not self.origin["training"]["epochs"]

    @property
    def columns(self) -> TrainedColumns:
        """Where the training file had its texts. Older splits tell only what the config named."""
        splits = self._folder_with_settings(
            f"prepared/splits-*/{Artifact.MARKER}", self.cleaned["splits"]
        )
        layout = read_marker(splits / Artifact.MARKER).get("layout", {}) if splits else {}
        return TrainedColumns.of(layout, self.raw_files[0].get("text_column"))

    @property
    def drawn_from_training(self) -> list[str]:
        files = [raw.get("split") for raw in self.raw_files]
        drawn = [split for split in ("validation", "test") if split not in files]
        return [] if "for_given_model" in self.cleaned["splits"] else drawn

    @cached_property
    def exported_head(self) -> Head:
        """A given model's own, so that the export can take its place in a program."""
        if self.was_fine_tuned_elsewhere:
            return Head.of(read_json(self._model_of(self.origin) / "config.json"))
        return Head(list(self.task.classes), self.task.problem_type)

    def from_export(self, logits: Array) -> Array:
        """An export's logits, with a column for each of the run's classes."""
        outputs = self.exported_head.outputs_for(self.task)
        return with_a_logit_for_each(self.task.classes, logits)[:, outputs]

    def examples(self, split: str, vocabulary: Vocabulary) -> Examples:
        folder = self._find("prepared/tokens-*", self.settings["tokens"], "tokenized text")
        return Examples.load(require(folder, f"{split}.safetensors"), vocabulary)

    @property
    def parent(self) -> Path | None:
        """The folder of the dense run that this one was pruned from, if it still exists."""
        keys = ["version", "tokens", "seed", "training", "train_fraction"]
        keys += ["metric", "positive_class"]
        dense = {key: self.origin[key] for key in keys if key in self.origin}
        pattern = f"runs/*/seed{dense['seed']}/dense-*/{METRICS}"
        return self._folder_with_settings(pattern, dense)

    @property
    def word_lists(self) -> dict[str, Path]:
        """The file of each word list, keyed by the cleaning step that reads it."""
        files = {}
        for settings in self.cleaned.get("word_lists", []):
            folder = self._find("word_lists/*", settings, "word list")
            files[settings["name"]] = require(folder, WordList(settings["name"]).file)
        if "jamspell" in self.cleaned["cleaning_steps"] and "jamspell" not in files:
            folder = self._find("prepared/cleaned-*", self.cleaned, "JamSpell model")
            files["jamspell"] = require(folder, JAMSPELL_MODEL)
        return files

    def _find(self, pattern: str, settings: Json, what: str) -> Path:
        if folder := self._folder_with_settings(f"{pattern}/{Artifact.MARKER}", settings):
            return folder
        raise UserError(
            f"The run's {what} is not in {self.results / pattern}. Leave the run in its "
            "results folder. If that was deleted, "
            "the targets `downloads`, `cleaned` and `view_tokens` restore it."
        )

    def _folder_with_settings(self, markers: str, settings: Json) -> Path | None:
        """Finds a finished artifact by its settings, since fingerprints change between versions."""
        for marker in sorted(self.results.glob(markers)):
            stored = read_json(require(marker.parent, SETTINGS))
            del stored["fingerprint"]
            if stored == settings:
                return marker.parent
        return None
