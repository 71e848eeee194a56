"""From a study's tables to one decision: what to use, and what the tickets show.

Among runs, only validation rows choose, and among exports `chain.py` does. Nothing here reads a
file or words a sentence.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from winning_tickets.analysis import chain
from winning_tickets.analysis.grouping import has_role, methods_of, same
from winning_tickets.plan.formats import ONNX, TORCH
from winning_tickets.plan.series import method_named
from winning_tickets.pruning.search import Role

# Under a budget, the export within it may be `unproven`, or all may be `over_budget`.
Outcome = Literal[
    "match", "unproven", "over_budget", "refuted", "no_match", "one_seed", "collapsed"
]
_PARENT = ["dataset", "model", "cleaning"]
_POINT = ["method", "criterion", "rewind", "target_sparsity"]
_BYTES_FOR_A_PARAMETER = 4
# No advice asks for more times the rows than this, or for distillation to undo more margins.
_MOST_TIMES_THE_ROWS, _MOST_MARGINS_TO_DISTIL = 20, 2


class Evidence(NamedTuple):
    """The tables of these names, over all data sets. One that the study lacks is empty."""

    runs: pd.DataFrame
    tickets: pd.DataFrame
    controls: pd.DataFrame
    criteria: pd.DataFrame
    deployment: pd.DataFrame


class ModelFile(NamedTuple):
    """What exporting the run at `path` in this format gives, beside its own dense parent."""

    path: str
    format: str
    seed: int
    score: float
    parent_score: float
    megabytes: float
    parent_megabytes: float
    # Of the whole model's parameters.
    share_removed: float


@dataclass(frozen=True)
class Choice:
    """Among the exports of one dense parent or, if none is timed, among its pruned runs."""

    outcome: Outcome
    # A row of deployment.csv or of tickets.csv: the chosen one, or else the nearest to a match.
    row: pd.Series
    file: ModelFile | None = None
    # The export at which the testing ended, or the next higher sparsity. It does not match.
    beyond: pd.Series | None = None
    # Of an export: its method's row of tickets.csv, and the dense model in the same format.
    over_seeds: pd.Series | None = None
    unpruned: pd.Series | None = None
    # The rows of deployment.csv that a user might take instead, with the chosen one.
    offers: pd.DataFrame | None = None

    @property
    def is_timed(self) -> bool:
        return "format" in self.row

    @property
    def next_step(self) -> "NextStep":
        """What would narrow the answer most."""
        if self.outcome in ("collapsed", "one_seed", "refuted", "over_budget"):
            return NextStep(self.outcome)
        if self.offers is not None:
            return _next_for_exports(self.beyond, self.offers)
        beyond, matching = self.beyond, self.row["target_sparsity"] if self.file else 0
        # Where the loss looks larger than the margin, more evidence would only confirm that.
        if beyond is not None and beyond["validation_difference"] > -beyond["margin"]:
            effort = beyond[["validation_seeds_needed", "validation_rows_needed"]]
            if any(map(math.isfinite, effort)):
                return NextStep("decide")
        return NextStep.halfway(matching, 1 if beyond is None else beyond["target_sparsity"])


class NextStep(NamedTuple):
    # An outcome stands for the step that mends it.
    kind: (
        Outcome
        | Literal["decide", "label", "label_all", "distil", "add_structured", "add_ratio", "none"]
    )
    ratio: float = 0

    @classmethod
    def halfway(cls, matching: float, failing: float) -> "NextStep":
        return cls("add_ratio", round((matching + failing) / 2, 4))


def _next_for_exports(miss: pd.Series | None, offers: pd.DataFrame) -> NextStep:
    matching = offers.loc[offers["held_out_verdict"] == "matches", "target_sparsity"].max()
    if miss is None:
        return NextStep.halfway(matching, 1) if matching else NextStep("add_structured")
    if math.isnan(miss["held_out_lower"]):
        return NextStep("label_all")
    if math.isfinite(miss["right_needed"]):
        return NextStep("label")
    if miss["held_out_rows_needed"] <= _MOST_TIMES_THE_ROWS * miss["held_out_rows"]:
        return NextStep("decide")
    if miss["rows_to_label"] and miss["held_out_verdict"] == "undecided":
        return NextStep("decide")
    if method_named(miss["method"]).role in (Role.PARENT, Role.BASELINE):
        # Rounding has done the harm, which no training undoes.
        return NextStep("none")
    if miss["held_out_difference"] > -_MOST_MARGINS_TO_DISTIL * miss["margin"]:
        return NextStep("distil")
    failing = miss["target_sparsity"]
    return NextStep.halfway(matching, failing) if failing > matching else NextStep("none")


class Finding(NamedTuple):
    # The rows of the sparsest tickets that match or, if none does, of the least sparse ones.
    tickets: list[pd.Series]
    # The row of controls.csv with the random mask: of the first of them, or else the sparsest.
    random_mask: pd.Series | None
    # If criteria are compared: the best one, and those that it clearly beats.
    leader: str | None
    beaten: list[str]


class Decision(NamedTuple):
    # One for each model and cleaning of each data set. The first is the answer.
    choices: list[Choice]
    # Of the first of their parents that has tickets.
    finding: Finding | None


def decide(evidence: Evidence) -> Decision:
    """The answer is of the first data set that has a match, and there of the best such parent."""
    runs, tickets, exports = evidence.runs, evidence.tickets, evidence.deployment
    if runs.empty and exports.empty:
        return Decision([], None)
    pruned = tickets[has_role(tickets, Role.PRUNING)] if len(tickets) else tickets
    # The target `deployment` needs only the first seed, so there may be no table of all runs.
    dense = runs if len(runs) else exports[chain.are_references(exports)]
    dense = dense[has_role(dense, Role.PARENT, Role.BASELINE)].drop_duplicates([*_PARENT, "path"])
    ranked = []
    for _, seeds in dense.groupby(_PARENT, sort=False):
        parent = seeds.iloc[0]
        own, timed = (same(table, parent, _PARENT) for table in (pruned, exports))
        if len(timed) or len(own):
            choice = _among_exports(timed, own) if len(timed) else _among_runs(own, runs)
            place = list(dense["dataset"].unique()).index(parent["dataset"])
            score = seeds["validation_score"].fillna(0).mean()
            rank = choice.outcome != "match", place, -score
            ranked.append((rank, choice))
    choices = [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]
    findings = (_finding(same(pruned, choice.row, _PARENT), evidence) for choice in choices)
    return Decision(choices, next(filter(None, findings), None))


def _among_exports(rows: pd.DataFrame, tickets: pd.DataFrame) -> Choice:
    row = rows[rows["chosen"]].iloc[0]
    rows = rows[rows["batch_size"] == row["batch_size"]]
    parent, offers = rows[chain.are_references(rows)].iloc[0], chain.offered(rows)
    if parent["held_out_collapsed"]:
        return Choice("collapsed", parent)
    if not row["within_budget"]:
        return Choice("over_budget", offers.iloc[-1], offers=offers)
    miss = chain.first_miss(rows)
    if row.name == parent.name:
        return Choice("no_match", parent, beyond=miss, offers=offers)
    return Choice(
        "match" if row["held_out_verdict"] == "matches" else "unproven",
        row,
        _file(row, parent, row["format"], row["megabytes"], parent["megabytes"]),
        miss,
        _first(same(tickets, row, _POINT)),
        _first(rows[chain.are_dense(rows) & (rows["format"] == row["format"])]),
        offers,
    )


def _among_runs(rows: pd.DataFrame, runs: pd.DataFrame) -> Choice:
    if rows["validation_parent_collapsed"].any():
        return Choice("collapsed", rows.iloc[0])
    if (matches := rows[rows["sparsest_match"]]).empty:
        nearest = _nearest(rows[rows["target_sparsity"] == rows["target_sparsity"].min()])
        assert nearest is not None
        return Choice("no_match" if rows["seeds"].max() > 1 else "one_seed", nearest, None, nearest)
    reshapes = [method.reshapes for method in methods_of(matches)]
    order = ["target_sparsity", "reshapes", "is_ticket", "validation_lower"]
    row = matches.assign(reshapes=reshapes, is_ticket=_are_tickets).sort_values(order).iloc[-1]
    series = same(rows, row, _POINT[:-1])
    beyond = _first(series[series["target_sparsity"] > row["target_sparsity"]])
    run = runs[runs["path"] == row["path"]].iloc[-1]
    parent = runs[runs["path"] == run["parent"]].iloc[0]
    # Plain transformers would fill a cut model up with zeros.
    format_, as_large_as = (ONNX, run) if row["reshapes"] else (TORCH, parent)
    sizes = (_BYTES_FOR_A_PARAMETER * one["parameters_left"] / 1e6 for one in (as_large_as, parent))
    return Choice(_checked(row), row, _file(run, parent, format_.name, *sizes), beyond)


def _file(run: pd.Series, parent: pd.Series, format_: str, size: float, before: float) -> ModelFile:
    scores = run["score"], parent["score"]
    left = run["parameters_left"] / parent["parameters_left"]
    return ModelFile(run["path"], format_, run["seed"], *scores, size, before, 1 - left)


def _checked(row: pd.Series) -> Outcome:
    """Whether the test rows speak against a model that the validation rows have chosen."""
    has_collapsed = row["collapsed"] or row["parent_collapsed"]
    return "refuted" if row["verdict"] == "worse" or has_collapsed else "match"


def _finding(rows: pd.DataFrame, evidence: Evidence) -> Finding | None:
    if rows.empty or (tickets := rows[_are_tickets(rows)]).empty:
        return None
    matches = tickets[tickets["sparsest_match"]]
    sparsity = matches["target_sparsity"].max()
    if math.isnan(sparsity):
        matches, sparsity = tickets, tickets["target_sparsity"].min()
    found = [row for _, row in matches[matches["target_sparsity"] == sparsity].iterrows()]
    controls = same(evidence.controls, found[0], _PARENT)
    if len(controls):
        controls = controls[controls["control"] == "random_mask"].sort_values("target_sparsity")
    random_mask = _first(pd.concat([same(controls, found[0], _POINT), controls[::-1]]))
    return Finding(found, random_mask, *_leading_criterion(tickets, evidence.criteria))


def _leading_criterion(tickets: pd.DataFrame, pairs: pd.DataFrame) -> tuple[str | None, list[str]]:
    """At the first method's highest sparsity, where criteria differ the most."""
    if (pairs := same(pairs, tickets.iloc[0], [*_PARENT, "method", "rewind"])).empty:
        return None, []
    pairs = pairs[pairs["target_sparsity"] == pairs["target_sparsity"].max()]
    rivals = same(tickets, pairs.iloc[0], ["method", "target_sparsity"])
    leader = rivals["criterion"].iloc[rivals["score"].argmax()]
    won = pairs.loc[pairs["winner"] == leader, ["criterion", "other_criterion"]]
    return leader, [name for name in won.to_numpy().ravel() if name != leader]


def _are_tickets(rows: pd.DataFrame) -> pd.Series:
    series = zip(methods_of(rows), rows["rewind"], strict=True)
    return pd.Series([method.is_ticket_at(rewind) for method, rewind in series], rows.index, bool)


def _nearest(rows: pd.DataFrame) -> pd.Series | None:
    return _first(rows.sort_values("validation_lower", ascending=False, kind="stable"))


def _first(rows: pd.DataFrame) -> pd.Series | None:
    return None if rows.empty else rows.iloc[0]
