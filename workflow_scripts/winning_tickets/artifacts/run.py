"""A training run as a value. Its fields say what the job does, whichever method asked for it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from winning_tickets.artifacts import starts
from winning_tickets.artifacts.artifact import Artifact, hashed_fields
from winning_tickets.artifacts.file_names import METRICS
from winning_tickets.artifacts.inputs import Tokens, UnlabelledTokens
from winning_tickets.config.training import Training
from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.tasks import Task, task_named


@dataclass(frozen=True)
class OwnCriterion:
    """A function in a user's file, which is known by its content and not by its path."""

    sha256: str
    function: str
    path: str = field(compare=False)


# Values of `MaskRecipe.ranking` that score nothing, and take over the source's own mask.
SHUFFLED, COPIED = "random", "copied"


@dataclass(frozen=True)
class MaskRecipe:
    """Score the weights that `source` trained by `criterion`, and prune the lowest-scoring."""

    # None scores the pretrained weights.
    source: "Run | None"
    sparsity: float
    # A key of `pruning.selection.RANKINGS`, or SHUFFLED or COPIED.
    ranking: str
    embeddings: Literal[True] | None
    # A function of `pruning.criteria`, whose name enters the fingerprint, or a user's own.
    criterion: Callable[..., Any] | OwnCriterion | None


@dataclass(frozen=True)
class Labels:
    """A run learns from the training rows' labels."""

    run: None = None
    unlabelled: None = None
    least_tokens: None = None
    weight_of_states: None = None


@dataclass(frozen=True)
class Teacher:
    """A run learns to imitate this one by distillation, and sees no labels."""

    run: "Run"
    # More texts to be taught on, beside the training rows.
    unlabelled: UnlabelledTokens | None = None
    # Texts are made up until there are this many tokens.
    least_tokens: int | None = None
    # None leaves it to `training/distillation.py`.
    weight_of_states: float | None = None


class Tutor(Teacher):
    """A teacher with another architecture or tokenizer, so that only its outputs are imitated."""


@dataclass(frozen=True, eq=False)
class Run(Artifact):
    MARKER = METRICS

    tokens: Tokens
    seed: int
    training: Training
    train_fraction: float = 1.0
    mask: MaskRecipe | None = None
    start: starts.Start = field(default_factory=starts.PretrainedWeights)
    learns_from: Labels | Teacher = field(default_factory=Labels)
    # Repeat this fraction of the full run's steps and then stop, to have a point to rewind to.
    stop: float | None = None
    # Start dense, and reach the mask's sparsity after this fraction of the steps, along
    # `schedule`, which is a function of `pruning.schedules`.
    ramp: float | None = None
    schedule: Callable[[float], float] | None = None
    # The metric that chooses the epoch to keep. None is the accuracy of single labels.
    metric: str | None = None
    # The class of the metric `f1`, if the config says which.
    positive_class: str | None = None
    # Draws the order of batches and the dropout, in place of `seed`.
    order_seed: int | None = None
    # The readable start of the folder's name.
    name: str = field(default="dense", compare=False)
    # The section of the config that sets its epochs and learning rate, for messages.
    section: str = field(default="training", compare=False)

    def __post_init__(self) -> None:
        if self.is_reshaped and (self.mask or not self.teacher):
            raise UserError(f"{self.name} is reshaped, so give it a teacher, and no mask.")
        if not self.ramp:
            return
        if not (self.mask and callable(self.mask.criterion) and self.schedule):
            raise UserError(f"{self.name} has a ramp, so give it a schedule and a scored mask.")
        if self.training.averaging or (self.source and self.source.mask):
            raise UserError(
                f"{self.name} has a ramp, so pruned weights would grow back under "
                "training.averaging, or if its mask's source is pruned already. Leave that out."
            )

    # Field by field, a round of iterative pruning would compare each earlier one many times.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Run) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    @property
    def task(self) -> Task:
        kind = self.tokens.cleaned.splits.files[0].task
        return task_named(kind, self.metric, self.positive_class)

    @property
    def source(self) -> "Run | None":
        return self.mask.source if self.mask else None

    @property
    def start_run(self) -> "Run | None":
        return self.start.run if isinstance(self.start, starts.TrainedWeights) else None

    @property
    def teacher(self) -> "Run | None":
        return self.learns_from.run

    @property
    def full_run(self) -> "Run | None":
        """The run whose first steps this one repeats, if it has a `stop`."""
        return replace(self, stop=None, name="dense") if self.stop else None

    @property
    def weights_needed(self) -> list["Run"]:
        """The runs whose trained weights this one reads."""
        scored = self.source if self.mask and self.mask.criterion else None
        return [run for run in (scored, self.start_run, self.teacher) if run]

    @property
    def earlier_runs(self) -> list["Run"]:
        """The runs that must have finished before this one starts."""
        runs = [self.source, self.start_run, self.teacher, self.full_run]
        return list({run.folder: run for run in runs if run}.values())

    @property
    def inputs(self) -> list[Artifact]:
        unlabelled = filter(None, [self.learns_from.unlabelled])
        tutor = self.teacher if self.is_student else None
        for_tutor = [self.tokens.cleaned, tutor.tokens.model] if tutor else []
        return [self.tokens, self.tokens.model, *unlabelled, *for_tutor, *self.earlier_runs]

    @property
    def sparsity(self) -> float:
        pruning = self.start if isinstance(self.start, starts.Reshaped) else self.mask
        return pruning.sparsity if pruning else 0.0

    @property
    def is_reshaped(self) -> bool:
        return isinstance(self.start, starts.Reshaped)

    @property
    def trains(self) -> bool:
        """False for a user's fine-tuned model as it is, which is only evaluated."""
        return not isinstance(self.start, starts.FineTunedElsewhere)

    @property
    def is_student(self) -> bool:
        return isinstance(self.learns_from, Tutor)

    @property
    def is_of_a_student(self) -> bool:
        """Whether it is a student, whole or cut."""
        return self.is_student or bool(self.teacher and self.teacher.is_student)

    @property
    def first_teacher(self) -> "Run":
        """The run whose outputs it was taught, through however many others. Or else itself."""
        return self.teacher.first_teacher if self.teacher else self

    @property
    def was_fine_tuned_elsewhere(self) -> bool:
        return not self.first_teacher.trains

    @property
    def prunes_embeddings(self) -> bool:
        return bool(self.mask and self.mask.embeddings)

    @property
    def stem(self) -> str:
        name = f"{self.name}-{self.training.averaging}" if self.training.averaging else self.name
        return f"runs/{self.tokens.model.name}/seed{self.seed}/{name}"

    def _hashed_fields(self) -> Json:
        fields = hashed_fields(self) | {"start": None, "learns_from": None}
        fields |= self.start.hashed | {"teacher": self.teacher, "student": self.is_student or None}
        fields |= {key: own for key, own in hashed_fields(self.learns_from).items() if key != "run"}
        for name in ("start", "teacher"):
            # Spelt out a second time, it would double settings.json with each iterative round.
            if self.source and fields[name] == self.source:
                fields[name] = "source"
        return fields

    def _settings(self, inputs: Callable[[Artifact], Any]) -> Json:
        settings = super()._settings(inputs)
        for key, implied in implied_settings(settings).items():
            owner = settings["mask"] if key == "criterion" else settings
            if owner.get(key) == implied:
                del owner[key]
            else:
                # Even a None is written out here, or it would read as the implied value.
                owner.setdefault(key, None)
        return settings


def implied_settings(settings: Json) -> Json:
    """What a run's settings.json means where it lacks these keys, which are not hashed."""
    if "ramp" in settings:
        return {"criterion": "weight_times_gradient", "schedule": "cubic", "teacher": "source"}
    is_scored = "mask" in settings and settings["mask"]["ranking"] not in (SHUFFLED, COPIED)
    return {"criterion": "magnitude"} if is_scored else {}
