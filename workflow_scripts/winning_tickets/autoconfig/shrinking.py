"""The config that `winning-tickets shrink` writes."""

from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from pathlib import Path
from typing import Self

import pandas as pd
from ruamel.yaml import YAML

from winning_tickets.autoconfig import sizes, student
from winning_tickets.autoconfig.budget import Budget
from winning_tickets.autoconfig.data import planned, settings_of_any_files
from winning_tickets.autoconfig.model import NamedModel
from winning_tickets.autoconfig.sizes import Size
from winning_tickets.config.files import DEFAULT_FILE
from winning_tickets.data.read import read_labelled
from winning_tickets.data.texts import Text, parts_of, text_columns, texts_of
from winning_tickets.data.warnings import collected_warnings
from winning_tickets.errors import UserError
from winning_tickets.files import Json, write_bytes
from winning_tickets.jobs.overwrites import refuse_overwriting
from winning_tickets.models.families import FAMILIES
from winning_tickets.models.fetch import check_base_is_newest, name_of_newest
from winning_tickets.plan.study import Study
from winning_tickets.training.budgets import TIMED_TEXTS

_HEADER = (
    "# Written by `winning-tickets shrink`. To go on from it: edit, then `winning-tickets run`.\n"
)
# A copy of the config as it was written, by which one that the user has edited is told.
_LAST_WRITTEN = Path(".snakemake/shrink.yaml")
_SAMPLED_TEXTS = 2000
# What a study that an earlier release began has stored.
_EARLIER_RATIOS = [0.5, 0.75, 0.9]


def held_out_settings(options: Json, share: float | None) -> tuple[Json, Json]:
    """The options of the data, and the section `split`. Nothing is drawn from a file unasked."""
    if len(options["path"]) > 1:
        if share is not None:
            raise UserError("--held-out draws rows from FILE. Leave it out, or the held-out files.")
        return options, {}
    if share is None:
        raise UserError(
            "A verdict needs texts that the model has never trained on. Name a file of them with "
            "--validation or --test. Or, if the model has seen none of FILE, hold out a share of "
            "it, as with --held-out 0.3."
        )
    if not 0 < share < 1:
        raise UserError("--held-out takes a share above 0 and below 1, as in 0.3 for 30%.")
    return options | {"new_to_model": True}, {"split": {"validation": share / 2, "test": share / 2}}


@dataclass(frozen=True)
class Shrinking:
    """All that the options settle, which is all but the sizes."""

    parent: NamedModel
    named_student: str | None
    # Without the section `pruning`.
    settings: Json
    # What was taken for granted.
    data_notes: list[str]

    @classmethod
    def of(cls, name: str, named_student: str | None, options: Json, others: Json) -> Self:
        """`options` are those of the data, and `others` further keys of the config."""
        newest = name_of_newest(name, Path(others["results"]).expanduser())
        parent = NamedModel.of(newest, is_said_to_be_fine_tuned=True)
        if not parent.head:
            raise UserError(
                f"{name} has no head that classifies texts, or lacks some of its weights. Name a "
                "fine-tuned model. `winning-tickets init` starts a study that fine-tunes one."
            )
        data, notes = settings_of_any_files(options, parent, others.get("metric"))
        if newest != name:
            notes.insert(0, f"{name} has changed on the hub, so the study is now of {newest}.")
        settings = {"data": data, **others, **parent.as_given, "explanations": {"enabled": False}}
        settings["deployment"] = others.get("deployment", {}) | {"enabled": True}
        study = _of_parent_alone(settings)

        # An earlier release wrote only the columns that the options named. Its runs stay valid if
        # it read the same ones, which it did unless it missed a pair.
        if not study.only_dataset.config.data.texts_alone:
            own = {key: data[key] for key in ("task", "unlabelled") if key in data}
            terse = settings | {"data": options | own}
            earlier = _of_parent_alone(terse).only_dataset
            has_pairs = study.only_dataset.config.data.has_pairs
            if earlier.keeps_earlier_defaults and earlier.config.data.has_pairs == has_pairs:
                settings = terse
        refuse_overwriting(study)
        check_base_is_newest(study.folder(study.models[newest]))
        return cls(parent, named_student, settings, notes)

    @property
    def notes(self) -> list[str]:
        dataset, notes = self._study.only_dataset, list(self.data_notes)
        if not dataset.splits.has_held_out_labels and dataset.task.metric != "accuracy":
            notes.append(
                f"Warning: a verdict in {dataset.task.metric} needs labels for all held-out texts. "
                "Without them you get each model's agreement, and only an exact export matches."
            )
        if self.student and not self.named_student:
            _, reason = student.student_for(self.parent, self._sampled_texts)
            notes.append(
                f"A model of the type {self.parent.family} cannot be cut, so it teaches a student "
                f"that can: {self.student.name}, since {reason}. "
                f"{student.length_note(self.parent, self._sampled_texts)} --student names another."
            )
        return notes

    @cached_property
    def student(self) -> NamedModel | None:
        if not self.named_student and self.parent.can_be_cut:
            return None
        name = self.named_student or student.student_for(self.parent, self._sampled_texts)[0]
        if not (model := NamedModel.of(name)).can_be_cut:
            raise UserError(
                f"--student: {name} is of the type {model.family}, and only encoders of the types "
                f"{', '.join(FAMILIES)} can be cut. Name one of those, or leave --student out."
            )
        return model

    def sizes_at(self, ratios: list[float] | None) -> list[Size]:
        default = sizes.RATIOS_OF_A_STUDENT if self.student else sizes.DEFAULT_RATIOS
        default = _EARLIER_RATIOS if self._has_earlier_runs else default
        return [Size.at(ratio) for ratio in sorted(set(ratios or default))]

    @property
    def budget(self) -> Budget | None:
        if not (limits := self._study.config.deployment).has_budget:
            return None
        name = (self.student or self.parent).name
        is_held_out = self._rows["split"] != "train"
        texts = _drawn(self._rows[is_held_out] if is_held_out.any() else self._rows, TIMED_TEXTS)
        key = planned(self.settings | {"models": [name]}).models[name].fingerprint
        return Budget(limits, name, key, texts)

    def settings_for(self, own: list[Size] | None) -> Json:
        """With None, nothing trains. A size with the ratio 0 is the student, uncut."""
        if own is None:
            data = {
                key: value for key, value in self.settings["data"].items() if key != "unlabelled"
            }
            return self.settings | {"data": data, "pruning": {"methods": []}}
        model = (self.student or self.parent).size
        pruning = sizes.pruning_for([size for size in own if size.ratio], self._tokens, model)
        if self._has_earlier_runs:
            pruning.pop("structured", None)
        if self.student:
            tutoring = sizes.EFFORTS["tutoring"].settings(self._tokens, model)
            tutoring |= {"learning_rate": max(model.usual_rate, 1e-4)}
            tutoring |= {"max_length": student.length_for(self.parent)}
            pruning |= {"student": self.student.name, "tutoring": tutoring}
            pruning["methods"] = pruning["methods"] or ["structured"]
        return self.settings | {"pruning": pruning}

    @property
    def _has_earlier_runs(self) -> bool:
        return self._study.only_dataset.keeps_earlier_defaults and not self.student

    @cached_property
    def _study(self) -> Study:
        return _of_parent_alone(self.settings)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        # The study's own job gives the warnings.
        with collected_warnings():
            return read_labelled(self._study.only_dataset.splits.files)[0]

    @cached_property
    def _sampled_texts(self) -> list[str]:
        return [" ".join(parts_of(text)) for text in _drawn(self._rows, _SAMPLED_TEXTS)]

    @cached_property
    def _tokens(self) -> float:
        """Roughly, in the real texts to learn from."""
        train, study = self._rows[self._rows["split"] == "train"], self._study
        characters = sum(train[column].str.len().sum() for column in text_columns(train))
        characters += sum(study.sources[path].size for path in study.config.unlabelled_paths)
        return max(student.estimated_tokens(characters), 1)


def _of_parent_alone(settings: Json) -> Study:
    return planned(settings | {"pruning": {"methods": []}})


def _drawn(rows: pd.DataFrame, most: int) -> list[Text]:
    if rows.empty:
        raise UserError("The files have no texts. Check --text-column and --label-column.")
    return texts_of(rows.sample(min(most, len(rows)), random_state=0))


def config_text(settings: Json) -> bytes:
    yaml, text = YAML(), StringIO()
    yaml.dump(settings, text)
    return (_HEADER + text.getvalue()).encode()


def write_config(settings: Json) -> None:
    content = config_text(settings)
    ours = [content, *([_LAST_WRITTEN.read_bytes()] if _LAST_WRITTEN.exists() else [])]
    if DEFAULT_FILE.exists() and DEFAULT_FILE.read_bytes() not in ours:
        raise UserError(
            f"This folder has a {DEFAULT_FILE} of your own, which would be overwritten. Run "
            "`shrink` in another folder, or run that config with `winning-tickets run`."
        )
    for path in (DEFAULT_FILE, _LAST_WRITTEN):
        write_bytes(path, content)
