"""A training run as a value. Its fields say what the job does, whichever method asked for it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.settings.hashed import Training
from winning_tickets.stages.file_names import METRICS
from winning_tickets.stages.fingerprint import Stage
from winning_tickets.stages.inputs import Tokens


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
    # A key of `pruning.selection.SELECTIONS`, or SHUFFLED or COPIED.
    ranking: str
    embeddings: Literal[True] | None
    # A function of `pruning.criteria`, whose name enters the fingerprint, or a user's own.
    criterion: Callable[..., Any] | OwnCriterion | None


@dataclass(frozen=True)
class Cut:
    """Cut heads and neurons out of the run's start, until its teacher has lost this share."""

    sparsity: float
    # Drop whole layers, the highest first, in place of choosing units from all of them.
    from_the_top: Literal[True] | None = None


@dataclass(frozen=True)
class Run(Stage):
    MARKER = METRICS

    tokens: Tokens
    seed: int
    training: Training
    train_fraction: float = 1.0
    mask: MaskRecipe | None = None
    # The weights to start from, if not the pretrained ones: another run's, or new random ones.
    # "source" stands for `mask.source`, since spelling that run out a second time would double
    # the size of settings.json with every round of iterative pruning.
    start: "Run | Literal['source', 'fresh'] | None" = None
    # Repeat this fraction of the full run's steps and then stop, to have a point to rewind to.
    stop: float | None = None
    # Start dense, and reach the mask's sparsity after this fraction of the steps, along
    # `schedule`, which is a function of `pruning.schedules`.
    ramp: float | None = None
    schedule: Callable[[float], float] | None = None
    # Learn from this run by distillation, and not from the labels.
    teacher: "Run | Literal['source'] | None" = None
    cut: Cut | None = None
    # The metric that chooses the epoch to keep. None is the accuracy of single labels.
    metric: str | None = None
    # The class of the metric `f1`, if the config says which.
    positive_class: str | None = None
    # The readable start of the folder's name.
    name: str = field(default="dense", compare=False)
    # The section of the config that sets its epochs and learning rate, for messages.
    section: str = field(default="training", compare=False)

    def __post_init__(self) -> None:
        if self.cut and (self.mask or not (self.start_run and self.teacher_run)):
            raise UserError(f"{self.name} is cut, so give it a start and a teacher, and no mask.")
        if not self.ramp:
            return
        if not (self.mask and callable(self.mask.criterion) and self.schedule):
            raise UserError(f"{self.name} has a ramp, so give it a schedule and a scored mask.")
        if self.training.averaging or (self.source and self.source.mask):
            raise UserError(
                f"{self.name} has a ramp, so pruned weights would grow back under "
                "training.averaging, or if its mask's source is pruned already. Leave that out."
            )

    @property
    def source(self) -> "Run | None":
        return self.mask.source if self.mask else None

    @property
    def start_run(self) -> "Run | None":
        """The run whose weights this one starts from."""
        return self._resolved(self.start)

    @property
    def teacher_run(self) -> "Run | None":
        return self._resolved(self.teacher)

    @property
    def full_run(self) -> "Run | None":
        """The run whose first steps this one repeats, if it has a `stop`."""
        return replace(self, stop=None, name="dense") if self.stop else None

    @property
    def weights_needed(self) -> list["Run"]:
        """The runs whose trained weights this one reads."""
        scored = self.source if self.mask and self.mask.criterion else None
        return [run for run in (scored, self.start_run, self.teacher_run) if run]

    @property
    def earlier_runs(self) -> list["Run"]:
        """The runs that must have finished before this one starts."""
        runs = [self.source, self.start_run, self.teacher_run, self.full_run]
        return list({run.folder: run for run in runs if run}.values())

    @property
    def inputs(self) -> list[Stage]:
        return [self.tokens, self.tokens.model, *self.earlier_runs]

    @property
    def sparsity(self) -> float:
        pruning = self.mask or self.cut
        return pruning.sparsity if pruning else 0.0

    @property
    def is_given(self) -> bool:
        """Whether this is the user's fine-tuned model as it is, which is only evaluated."""
        return self.training.epochs == 0

    @property
    def descends_from_a_given_model(self) -> bool:
        return (self.teacher_run or self).is_given

    @property
    def prunes_embeddings(self) -> bool:
        return bool(self.mask and self.mask.embeddings)

    @property
    def stem(self) -> str:
        name = f"{self.name}-{self.training.averaging}" if self.training.averaging else self.name
        return f"runs/{self.tokens.model.name}/seed{self.seed}/{name}"

    def _resolved(self, run: "Run | str | None") -> "Run | None":
        if run == "source":
            return self.source
        return run if isinstance(run, Run) else None

    def _settings(self, inputs: Callable[[Stage], Any]) -> Json:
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
    """What a run's settings.json means where it lacks these keys.

    The first release had no such fields. Leaving out its values keeps its fingerprints.
    """
    if "ramp" in settings:
        return {"criterion": "weight_times_gradient", "schedule": "cubic", "teacher": "source"}
    is_scored = "mask" in settings and settings["mask"]["ranking"] not in (SHUFFLED, COPIED)
    return {"criterion": "magnitude"} if is_scored else {}
