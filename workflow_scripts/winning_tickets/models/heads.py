"""What a fine-tuned model's config.json says of its outputs, and how they meet the data's classes.

This module imports no torch, so that a study can be planned without it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from winning_tickets.files import Json
from winning_tickets.tasks import TASKS, Array, Regression, SingleLabel, Task
from winning_tickets.tasks.labels import label_key

_UNNAMED = re.compile(r"^LABEL_(?=\d+$)")


@dataclass(frozen=True)
class Head:
    # Of its outputs, in their order.
    names: list[str]
    problem_type: str | None

    @classmethod
    def of(cls, config: Json) -> Self:
        count = config.get("num_labels") or 2
        names = config.get("id2label") or {index: f"LABEL_{index}" for index in range(count)}
        in_order = [str(names[index]) for index in sorted(names, key=int)]
        return cls(in_order, config.get("problem_type"))

    @property
    def kinds(self) -> list[str]:
        """The values of `data.task` that it may have been trained for, the likeliest first."""
        if len(self.names) == 1:
            is_score = self.problem_type == Regression.problem_type
            return ["regression"] if is_score else ["single_label", "regression"]
        stated = [kind for kind, task in TASKS.items() if task.problem_type == self.problem_type]
        return stated or ["single_label", "multi_label"]

    def has_one_logit_for(self, task: Task) -> bool:
        """Whether its one output is the log-odds of one of two classes."""
        return len(self.names) == 1 and isinstance(task, SingleLabel)

    def classes(self, task: Task) -> list[str]:
        """Its outputs' names. One logit counts as two, and is named after the task's classes."""
        if not self.has_one_logit_for(task):
            return self.names
        (name,) = self.names
        if len(task.classes) != 2:
            return ["0", "1"] if _UNNAMED.match(name) else [f"not {name}", name]
        named = [known for known in task.classes if label_key(known) == label_key(name)]
        positive = named[0] if named else SingleLabel("f1", None, task.classes).positive_class
        return sorted(task.classes, key=lambda known: known == positive)

    def outputs_for(self, task: Task) -> list[int]:
        """Each of the task's classes' place among `classes`, or -1. LABEL_3 is also the class 3."""
        if not task.has_classes or self.classes(task) == list(task.classes):
            return list(range(len(task.classes)))
        places = list(enumerate(self.classes(task)))
        by_key = {label_key(_UNNAMED.sub("", name)): at for at, name in places}
        by_key |= {label_key(name): at for at, name in places}
        return [by_key.get(label_key(name), -1) for name in task.classes]


def names_a_classifier(config: Json) -> bool:
    return any("ForSequenceClassification" in name for name in config.get("architectures") or [])


def with_a_logit_for_each(classes: Sequence[str], logits: Array) -> Array:
    """One logit z for two classes becomes (0, z), whose softmax is the sigmoid of z."""
    return np.pad(logits, [(0, 0), (len(classes) - logits.shape[1], 0)])
