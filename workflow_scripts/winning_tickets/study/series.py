"""How runs are grouped for judging and drawing: a series is one line in the main figure."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.pruning.controls import CONTROLS
from winning_tickets.pruning.methods import METHODS
from winning_tickets.pruning.schedules import rising
from winning_tickets.pruning.search import Look, Method, Role, Search
from winning_tickets.pruning.settings import Pruning
from winning_tickets.stages.run import Run

# The series that the planner makes by itself.
BASELINE = Method("baseline", "Baseline", role=Role.BASELINE, look=Look("#777777", "*", ":", 6))
PARENT = Method("dense", "Dense parent", role=Role.PARENT, look=Look("#333333", "x"))
REWIND_POINT = Method("rewind_point", "Rewind point", role=Role.REWIND_POINT)
# Baselines that are trained again under another `training.averaging`.
AVERAGED = {
    None: Method("plain", "Plain", role=Role.AVERAGED),
    "aswa": Method("aswa", "ASWA", role=Role.AVERAGED),
    "naswa": Method("naswa", "NASWA", role=Role.AVERAGED),
}


def method_named(name: str) -> Method:
    """The record behind a name in the config or in a table's column `method`."""
    known = [*METHODS, *CONTROLS, BASELINE, PARENT, REWIND_POINT, *AVERAGED.values()]
    return {method.name: method for method in known}[name]


@dataclass(frozen=True)
class Series:
    """One method on one model and cleaning, over all seeds and sparsities."""

    model: str
    cleaning: str
    method: Method
    rewind: float | None = None
    # By seed, the dense runs that it is judged against. Dense series have none.
    parents: Mapping[int, Run] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Point:
    """A run as a member of a series, which is a row of runs.csv. One run may be several points."""

    series: Series
    run: Run

    @property
    def model(self) -> str:
        return self.series.model

    @property
    def cleaning(self) -> str:
        return self.series.cleaning

    @property
    def method(self) -> Method:
        return self.series.method

    @property
    def parent(self) -> Run | None:
        return self.series.parents.get(self.run.seed)

    @property
    def key(self) -> Json:
        """The columns that it shares with the same point of other seeds."""
        named = {"model": self.model, "cleaning": self.cleaning, "method": self.method.name}
        return named | {"rewind": self.series.rewind, "target_sparsity": self.run.sparsity}

    @property
    def has_own_mask(self) -> bool:
        return self.run.mask is not None and not self.method.copies_mask


def pruning_points(
    model: str, cleaning: str, parents: Mapping[int, Run], pruning: Pruning
) -> Iterator[Point]:
    """Seed by seed, a parent and all that is compared with it, each after the runs it needs."""
    for parent in parents.values():
        compared = [
            Point(Series(model, cleaning, method, rewind, parents), run)
            for method, rewind, run in _compared_with(parent, pruning)
        ]
        if compared:
            yield from [Point(Series(model, cleaning, PARENT), parent), *compared]


def grouped(points: Iterable[Point]) -> dict[Series, dict[float, list[Point]]]:
    """By series, and within each by sparsity, the points of all seeds."""
    groups: dict[Series, dict[float, list[Point]]] = {}
    for point in points:
        groups.setdefault(point.series, {}).setdefault(point.run.sparsity, []).append(point)
    return groups


def _compared_with(parent: Run, pruning: Pruning) -> Iterator[tuple[Method, float | None, Run]]:
    methods, controls = _rewinding_first(pruning.methods), _rewinding_first(pruning.controls)
    first_with_tickets = next((method for method in methods if method.finds_tickets), None)
    for method in [*methods, *controls]:
        searching = first_with_tickets if method.needs_tickets else method
        if searching is None:
            continue
        for rewind in rising(pruning.rewind) if method.rewinds else [None]:
            search = Search(searching, parent, pruning, rewind or 0)
            if method is first_with_tickets and search.rewind_point:
                yield REWIND_POINT, rewind, search.rewind_point
            runs = list(method.runs(search))
            # A second run at one sparsity would be judged as if it were another seed.
            if len({run.sparsity for run in runs}) < len(runs):
                raise UserError(f"{method.name} must yield only one run for each sparsity.")
            if any(run.is_given for run in runs):
                raise _needs_pretrained_weights(method)
            yield from ((method, rewind, run) for run in runs)


def _needs_pretrained_weights(method: Method) -> UserError:
    key = "controls" if method.role is Role.CONTROL else "methods"
    return UserError(
        f"Config error: pruning.{key}: {method.name} repeats the parent's fine-tuning, from the "
        "weights before it. Under training.epochs: 0 neither is known. Use the methods structured "
        "or gradual and the control fewer_layers, or name the pretrained model and give it epochs."
    )


def _rewinding_first(names: list[str]) -> list[Method]:
    return sorted(map(method_named, dict.fromkeys(names)), key=lambda method: not method.rewinds)
