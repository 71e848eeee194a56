"""What a method is, and the building blocks from which it describes its runs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from winning_tickets.artifacts.inputs import Pretrained, RawFile, Tokens, UnlabelledTokens
from winning_tickets.artifacts.run import MaskRecipe, OwnCriterion, Run, Teacher, Tutor
from winning_tickets.artifacts.starts import PretrainedWeights, Reshaped, TrainedWeights
from winning_tickets.config.pruning import TWO_OF_FOUR, Pruning
from winning_tickets.pruning.criteria import Criterion, magnitude
from winning_tickets.pruning.schedules import at_ratios


class Role(Enum):
    # A dense model that is trained on all training rows.
    BASELINE = auto()
    # A baseline that is trained again with or without weight averaging.
    AVERAGED = auto()
    # The dense model that others are pruned from and judged against.
    PARENT = auto()
    # The parent's first steps again, whose weights tickets are rewound to.
    REWIND_POINT = auto()
    # A small pretrained model that the parent has taught, and that is cut in its place.
    STUDENT = auto()
    # A way to prune. The study's answer names one of these.
    PRUNING = auto()
    # Judged like a way to prune, to show what that way's result is due to.
    CONTROL = auto()
    # A ticket of another data set, trained on this one.
    TRANSFER = auto()


@dataclass(frozen=True)
class Look:
    """How figures draw a method, in matplotlib's terms."""

    color: str = "#000000"
    marker: str = "X"
    line: str = "-"
    marker_size: float = 4


@dataclass(frozen=True, eq=False)
class Method:
    """All that the config, the planner and the reports know of a method or a control."""

    # In the config and in the column `method`.
    name: str
    # In figures and printed tables.
    label: str
    # Yields one run for each sparsity, in rising order, for one parent and rewind.
    runs: Callable[["Search"], Iterator[Run]] = lambda _: iter(())
    role: Role = Role.PRUNING
    # Without its own, a method that finds tickets runs once for each of `pruning.criteria`.
    criterion: Criterion | None = None
    sparsities: Callable[[Pruning], list[float]] = at_ratios
    # Whether it runs once for each of `pruning.rewind`. A method that does counts as finding
    # lottery tickets, and a control that does is given the search for those tickets.
    rewinds: bool = False
    # The one method that a control without tickets is trained like, and so compared with.
    control_of: str | None = None
    # What a control takes over from its ticket, so that figures of masks need not show it twice.
    copies_mask: bool = False
    copies_sparsity_by_matrix: bool = False
    # Whether its runs are really smaller and faster, and not only full of zeros.
    reshapes: bool = False
    look: Look = Look()
    # For the answer and the report: what it does, as the rest of a sentence that starts with "It".
    summary: str = ""

    @property
    def finds_tickets(self) -> bool:
        return self.role is Role.PRUNING and self.rewinds

    @property
    def takes_criteria(self) -> bool:
        return self.finds_tickets and self.criterion is None

    def is_ticket_at(self, rewind: float | None) -> bool:
        """Only a run that is rewound all the way, to the pretrained weights, is a ticket."""
        return self.finds_tickets and rewind == 0

    @property
    def needs_tickets(self) -> bool:
        return self.role is Role.CONTROL and self.rewinds

    @property
    def is_judged(self) -> bool:
        return self.role in (Role.PRUNING, Role.CONTROL)


@dataclass(frozen=True)
class Search:
    """One method's search below one dense parent.

    A control is given the search of the first method that finds tickets, under the first
    criterion, so `runs` are its tickets.
    """

    method: Method
    parent: Run
    pruning: Pruning
    # The fraction of the parent's training that weights are rewound to. 1 is no rewinding.
    rewind: float = 0
    criterion: Criterion | OwnCriterion = magnitude
    unlabelled: tuple[RawFile, ...] = ()
    student: Pretrained | None = None

    @property
    def teacher(self) -> Teacher:
        """The parent, on the training rows and on the texts without labels."""
        return Teacher(self.parent, self._unlabelled_as(self.parent.tokens))

    @property
    def taught_student(self) -> Run | None:
        """The student, fine-tuned to give the parent's outputs."""
        if not self.student:
            return None
        parent, settings = self.parent, self.pruning.tutoring
        training = settings.training(parent.training, parent.tokens.max_length)
        tokens = Tokens(parent.tokens.cleaned, self.student, training.max_length)
        return replace(
            parent,
            name="student",
            section="pruning.tutoring",
            tokens=tokens,
            training=training,
            start=PretrainedWeights(),
            learns_from=Tutor(parent, self._unlabelled_as(tokens), settings.least_tokens or None),
        )

    def _unlabelled_as(self, tokens: Tokens) -> UnlabelledTokens | None:
        return UnlabelledTokens(tokens, self.unlabelled) if self.unlabelled else None

    @property
    def sparsities(self) -> list[float]:
        if self.pruning.ranking == TWO_OF_FOUR and not self.method.reshapes:
            return [0.5]
        return self.method.sparsities(self.pruning)

    @property
    def runs(self) -> Iterator[Run]:
        return self.method.runs(self)

    @property
    def rewind_point(self) -> Run | None:
        """The parent's training is not saved on the way, so its first steps are repeated."""
        if 0 < self.rewind < 1:
            return replace(self.parent, name=f"rewind_point-{self.rewind:g}", stop=self.rewind)
        return None

    def mask(self, scored: Run | None, sparsity: float) -> MaskRecipe:
        """Prune the lowest-scoring weights of a trained run or, for None, of the pretrained model.

        Weights that the scored run had pruned stay pruned.
        """
        embeddings, criterion = self.pruning.embeddings or None, self.method.criterion
        return MaskRecipe(
            scored, sparsity, self.pruning.ranking, embeddings, criterion or self.criterion
        )

    def retrain(self, name: str, mask: MaskRecipe) -> Run:
        """Rewind the weights, and train them under the mask as the parent was trained."""
        rewound_to = mask.source if self.rewind == 1 else self.rewind_point
        start = TrainedWeights(rewound_to) if rewound_to else PretrainedWeights()
        return replace(self.parent, name=self.name(name, mask.sparsity), mask=mask, start=start)

    def reshaped_in_turn(
        self, name: str, start: Callable[[Run, float], Reshaped], section: str = "structured"
    ) -> Iterator[Run]:
        """For each sparsity, make the run before it smaller, and distil the whole model into it.

        That is the parent, or its student. `section` is the one of `pruning` that says how.
        """
        run = whole = self.taught_student or self.parent
        settings, unlabelled = getattr(self.pruning, section), self._unlabelled_as(whole.tokens)
        teacher = Teacher(
            whole, unlabelled, settings.least_tokens or None, settings.weight_of_states
        )
        for sparsity in self.sparsities:
            run = replace(
                whole,
                name=f"{name}-{sparsity:g}",
                section=f"pruning.{section}",
                training=settings.training(whole.training),
                start=start(run, sparsity),
                learns_from=teacher,
            )
            yield run

    def name(self, prefix: str, sparsity: float) -> str:
        """For the folder of a rewound run, as in `one_shot-0.5-taylor-rewind0.1`."""
        criterion = self.criterion
        name = criterion.function if isinstance(criterion, OwnCriterion) else criterion.__name__
        parts = [prefix, f"{sparsity:g}", *([] if criterion is magnitude else [name])]
        return "-".join([*parts, *([f"rewind{self.rewind:g}"] if self.rewind else [])])
