"""How runs are grouped for judging and drawing: a series is one line in the main figure."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations

from winning_tickets.artifacts.run import Run
from winning_tickets.config.pruning import TWO_OF_FOUR, Pruning
from winning_tickets.config.schema import suggest
from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.plan.criteria import Criteria
from winning_tickets.pruning.controls import CONTROLS, transferred
from winning_tickets.pruning.criteria import magnitude
from winning_tickets.pruning.methods import METHODS
from winning_tickets.pruning.schedules import rising
from winning_tickets.pruning.search import Look, Method, Role, Search

# The series that the planner makes by itself.
BASELINE = Method("baseline", "Baseline", role=Role.BASELINE, look=Look("#777777", "*", ":", 6))
PARENT = Method("dense", "Dense parent", role=Role.PARENT, look=Look("#333333", "x"))
REWIND_POINT = Method(
    "rewind_point", "Rewind point", lambda s: filter(None, [s.rewind_point]), Role.REWIND_POINT
)
STUDENT = Method(
    "student",
    "Student",
    lambda s: filter(None, [s.taught_student]),
    Role.STUDENT,
    look=Look("#117733", "P"),
    summary="is a small pretrained model that has learnt to give the dense model's outputs, and "
    "is cut in its place",
)
# Baselines that are trained again under another `training.averaging`.
AVERAGED = {
    None: Method("plain", "Plain", role=Role.AVERAGED),
    "aswa": Method("aswa", "ASWA", role=Role.AVERAGED),
    "naswa": Method("naswa", "NASWA", role=Role.AVERAGED),
}


def method_named(name: str) -> Method:
    """The record behind a name in the config or in a table's column `method`."""
    known = [*METHODS, *CONTROLS, BASELINE, PARENT, REWIND_POINT, STUDENT, *AVERAGED.values()]
    return {method.name: method for method in known}[name]


def check_methods(pruning: Pruning) -> None:
    for kind, records in {"method": METHODS, "control": CONTROLS}.items():
        known = [record.name for record in records]
        for name in (name for name in getattr(pruning, f"{kind}s") if name not in known):
            raise UserError(
                f"Config error: pruning.{kind}s: {name} is not a {kind}. {suggest(name, known)}"
            )
    with_tickets = [method.name for method in METHODS if method.finds_tickets]
    need_tickets = [c.name for c in CONTROLS if c.needs_tickets and c.name in pruning.controls]
    if need_tickets and pruning.methods and not set(pruning.methods) & set(with_tickets):
        raise UserError(
            f"Config error: pruning: the control {min(need_tickets)} stands beside a ticket, and "
            f"{pruning.methods[0]} makes none. Add {' or '.join(with_tickets)} to methods, "
            "or take it out of controls."
        )
    if pruning.ranking == TWO_OF_FOUR:
        _check_one_ratio(pruning)


def _check_one_ratio(pruning: Pruning) -> None:
    has_masks = any(not method_named(name).reshapes for name in pruning.methods)
    asks_for_more = {
        "ratios": "ratios" in pruning.model_fields_set and set(pruning.ratios) != {0.5},
        "iterative": pruning.iterative and "iterative" in pruning.methods,
        "embeddings": pruning.embeddings,
    }
    for key in (key for key, does in asks_for_more.items() if does and has_masks):
        raise UserError(
            f"Config error: pruning.{key}: the ranking 2:4 removes two of every four weights of "
            f"the layers, so its only ratio is 0.5. Leave pruning.{key} out"
            f"{', or set it to [0.5]' if key == 'ratios' else ''}."
        )


@dataclass(frozen=True)
class Series:
    """One method on one model and cleaning, over all seeds and sparsities."""

    model: str
    cleaning: str
    method: Method
    rewind: float | None = None
    # Its name in `pruning.criteria`. None if the method takes none, or there is only magnitude.
    criterion: str | None = None
    # In a transfer, the data set whose tickets give the masks.
    mask_from: str | None = None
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
    def role(self) -> Role:
        return Role.TRANSFER if self.series.mask_from else self.method.role

    @property
    def parent(self) -> Run | None:
        return self.series.parents.get(self.run.seed)

    @property
    def key(self) -> Json:
        """The columns that it shares with the same point of other seeds."""
        named: Json = {"model": self.model, "cleaning": self.cleaning, "method": self.method.name}
        named |= {name: getattr(self.series, name) for name in ("criterion", "mask_from", "rewind")}
        return named | {"target_sparsity": self.run.sparsity}

    @property
    def has_own_mask(self) -> bool:
        return bool(self.run.mask) and not (self.method.copies_mask or self.series.mask_from)


def pruning_points(
    dense: Series,
    parents: Mapping[int, Run],
    search_below: Callable[[Run], Search],
    criteria: Criteria,
    elsewhere: Mapping[str, Mapping[int, Run]],
) -> Iterator[Point]:
    """Seed by seed, a parent and all that is compared with it, each after the runs it needs.

    `elsewhere` has the parents of the data sets whose tickets are transferred to this one.
    """
    judged = replace(dense, parents=parents)
    for seed, parent in parents.items():
        searches = list(_searches(judged, search_below(parent), criteria))
        compared = [point for series, search in searches for point in _points(series, search)]
        for series, search in [pair for pair in searches if pair[0].method.finds_tickets][:1]:
            compared += (
                Point(replace(series, mask_from=name), run)
                for name, theirs in elsewhere.items()
                for run in transferred(search, replace(search, parent=theirs[seed]))
            )
        if compared:
            yield from [Point(dense, parent), *compared]


def grouped(points: Iterable[Point]) -> dict[Series, dict[float, list[Point]]]:
    """By series, and within each by sparsity, the points of all seeds."""
    groups: dict[Series, dict[float, list[Point]]] = {}
    for point in points:
        groups.setdefault(point.series, {}).setdefault(point.run.sparsity, []).append(point)
    return groups


def control_pairs(series: Iterable[Series]) -> Iterator[tuple[Series, Series]]:
    """Tickets with their controls at the same rewind, and reshaped models with theirs."""
    for one, control in permutations(series, 2):
        roles = one.method.role, control.method.role
        if roles != (Role.PRUNING, Role.CONTROL) or one.mask_from:
            continue
        is_alike = (one.method.rewinds and control.method.rewinds) or (
            one.method.name == control.method.control_of
        )
        if is_alike and replace(one, method=control.method, criterion=None) == control:
            yield one, control


def _searches(judged: Series, base: Search, criteria: Criteria) -> Iterator[tuple[Series, Search]]:
    pruning = base.pruning
    methods, controls = _rewinding_first(pruning.methods), _rewinding_first(pruning.controls)
    if any(method.reshapes for method in [*methods, *controls]):
        yield replace(judged, method=STUDENT), base
    first_with_tickets = next((method for method in methods if method.finds_tickets), None)
    rewind_points_are_due = True
    for method in [*methods, *controls]:
        searching = first_with_tickets if method.needs_tickets else method
        if searching is None:
            continue
        for name in list(criteria)[: None if method.takes_criteria else 1]:
            criterion = criteria[name] if searching.takes_criteria else magnitude
            is_named = method.takes_criteria and pruning.names_criteria
            for rewind in rising(pruning.rewind) if method.rewinds else [None]:
                search = replace(base, method=searching, rewind=rewind or 0, criterion=criterion)
                series = replace(judged, method=method, rewind=rewind)
                if rewind_points_are_due and search.rewind_point:
                    yield replace(series, method=REWIND_POINT), search
                yield replace(series, criterion=name if is_named else None), search
            rewind_points_are_due = False


def _points(series: Series, search: Search) -> list[Point]:
    method = series.method
    runs = list(method.runs(search))
    # A second run at one sparsity would be judged as if it were another seed.
    if len({run.sparsity for run in runs}) < len(runs):
        raise UserError(f"{method.name} must yield only one run for each sparsity.")
    if any(not run.training.epochs for run in runs) and method is not REWIND_POINT:
        raise _needs_pretrained_weights(method)
    return [Point(series, run) for run in runs]


def _needs_pretrained_weights(method: Method) -> UserError:
    key = "controls" if method.role is Role.CONTROL else "methods"
    return UserError(
        f"Config error: pruning.{key}: {method.name} repeats the parent's fine-tuning, from the "
        "weights before it. Under training.epochs: 0 neither is known. Use the methods structured, "
        "narrow or gradual and the control fewer_layers, or name the pretrained model and give it "
        "epochs."
    )


def _rewinding_first(names: list[str]) -> list[Method]:
    return sorted(map(method_named, dict.fromkeys(names)), key=lambda method: not method.rewinds)
