"""Which analyses a data set's runs get."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from winning_tickets.artifacts.analyses import (
    BagOfWords,
    Explained,
    Exports,
    Inference,
    Interpolation,
    Latency,
    MaskCounts,
    WordScores,
)
from winning_tickets.artifacts.artifact import Artifact
from winning_tickets.artifacts.inputs import Splits
from winning_tickets.artifacts.run import Run
from winning_tickets.config.study import ANALYSES, DatasetConfig
from winning_tickets.plan.series import AVERAGED, Point
from winning_tickets.plan.twins import has_twin, twin_of
from winning_tickets.pruning.search import Role


@dataclass(frozen=True)
class Analyses:
    config: DatasetConfig
    splits: Splits
    baselines: list[Point]
    ticket_search: list[Point]

    @property
    def wanted(self) -> list[str]:
        """The targets that `all` includes."""
        return [n for n in ANALYSES if n not in self.config.disabled and not self.obstacle(n)]

    def obstacle(self, target: str) -> str | None:
        if target in ANALYSES and target != "deployment" and not self.splits.has_held_out_labels:
            return f"The target {target} needs labels for the validation and the test rows."
        if target == "ensemble" and len(self.members) < 2:
            return (
                "An ensemble needs two members, and this study has one. "
                "Add a model to `models`, or a cleaning to `cleanings`."
            )
        if target == "stability" and len({point.run.seed for point in self.baselines}) < 2:
            return "Stability compares seeds, and this study has one. Add another to `seeds`."
        if target == "stability" and not any(point.run.trains for point in self.baselines):
            return "Stability compares seeds, which change nothing under training.epochs: 0."
        if target == "connectivity" and not self.interpolations:
            return (
                "Connectivity trains parents and tickets a second time, and this study trains "
                "none. Add one_shot to pruning.methods, with training.epochs above 0."
            )
        return None

    @cached_property
    def bags_of_words(self) -> dict[str, BagOfWords]:
        """By cleaning. It learns from labels, and is judged by them."""
        task = self.config.task
        return {
            point.cleaning: BagOfWords(point.run.tokens.cleaned, task.metric, task.chosen_positive)
            for point in self.baselines
            if "train" in self.splits.with_labels and self.splits.has_held_out_labels
        }

    @cached_property
    def interpolations(self) -> list[tuple[Point, Interpolation]]:
        """From each of the first seed's parents, tickets and random masks to its twin."""
        first = (p for p in self.ticket_search if p.run.seed == min(self.config.seeds))
        return [(p, Interpolation(p.run, twin_of(p.run))) for p in first if has_twin(p)]

    @cached_property
    def mask_counts(self) -> dict[tuple[str, str], MaskCounts]:
        """By model and cleaning."""
        masked = by_model(point for point in self.ticket_search if point.has_own_mask)
        return {
            key: MaskCounts(tuple(run for _, run in sorted({r.folder: r for r in runs}.items())))
            for key, runs in masked.items()
        }

    @cached_property
    def members(self) -> dict[tuple[str, str], list[Run]]:
        """The baselines by model and cleaning, in the order of their seeds."""
        return by_model(self.baselines)

    @cached_property
    def explained(self) -> dict[tuple[str, str], Explained]:
        part = self.config.explanations
        return {
            key: Explained(runs[0], part.rows, part.examples, part.among, part.perturbations)
            for key, runs in self.members.items()
            if self.config.covers(part, *key)
        }

    @cached_property
    def agreements(self) -> list[tuple[Point, WordScores, WordScores]]:
        """The first seed's pruned runs and, for scale, the second seed's parent.

        Each comes with its own word scores, and those of the first seed's parent.
        """
        part, (first, *others) = self.config.explanations, sorted(set(self.config.seeds))
        covered = [p for p in self.ticket_search if self.config.covers(part, p.model, p.cleaning)]
        found = []
        for point in covered:
            is_pruned = point.role is Role.PRUNING and point.run.seed == first
            is_second_parent = point.role is Role.PARENT and point.run.seed in others[:1]
            if is_pruned or is_second_parent:
                first_parent = point.parent or replace(point.run, seed=first)
                scores = WordScores(point.run, part.rows), WordScores(first_parent, part.rows)
                found.append((point, *scores))
        return found if any(point.parent for point, *_ in found) else []

    @cached_property
    def averaged(self) -> list[Point]:
        """The baselines again, under each way of averaging that they are compared with."""
        asked = self.config.stability.averaging
        return [
            Point(replace(point.series, method=AVERAGED[way]), _averaging(point.run, way))
            for way in dict.fromkeys([None, *asked] if asked else [])
            for point in self.baselines
            if way != point.run.training.averaging
        ]

    @cached_property
    def over_seeds(self) -> dict[tuple[str, str, str], list[WordScores]]:
        """By model, cleaning and way of averaging."""
        groups: dict[tuple[str, str, str], list[WordScores]] = {}
        for point in self.baselines + self.averaged:
            key = (point.model, point.cleaning, AVERAGED[point.run.training.averaging].name)
            groups.setdefault(key, []).append(WordScores(point.run, self.config.stability.rows))
        return groups

    @cached_property
    def shipped(self) -> list[tuple[Point, Exports]]:
        """Of the first seed: parents, students, pruned runs, cut controls, and other baselines."""
        pruned = by_model(self.ticket_search)
        points = [
            point
            for point in self.ticket_search
            if point.role in (Role.PARENT, Role.STUDENT, Role.PRUNING) or point.run.is_reshaped
        ]
        points += [p for p in self.baselines if (p.model, p.cleaning) not in pruned]
        batch_sizes = tuple(sorted(set(self.config.deployment.batch_sizes)))
        first = min(self.config.seeds)
        return [(p, Exports(p.run, batch_sizes)) for p in points if p.run.seed == first]

    @cached_property
    def latency(self) -> Latency:
        by_folder = {shipped.folder: shipped for _, shipped in self.shipped}
        shipped = tuple(by_folder[folder] for folder in sorted(by_folder))
        return Latency(shipped, self.config.deployment.threads)

    def inferences(self, target: str) -> list[Inference]:
        if target == "explanations":
            scores = (scores for _, *both in self.agreements for scores in both)
            return [*self.explained.values(), *scores]
        if target == "stability" and not self.obstacle(target):
            return [scores for seeds in self.over_seeds.values() for scores in seeds]
        return []

    @property
    def artifacts(self) -> list[Artifact]:
        """All of them, also those that `all` leaves out and another target may ask for."""
        inferences = self.inferences("explanations") + self.inferences("stability")
        averaged = (point.run for point in self.averaged)
        deployment = [*self.latency.shipped, self.latency]
        paths = (made for _, path in self.interpolations for made in (path.twin, path))
        counted = [*self.bags_of_words.values(), *self.mask_counts.values()]
        return [*averaged, *counted, *inferences, *paths, *deployment]


def by_model(points: Iterable[Point]) -> dict[tuple[str, str], list[Run]]:
    runs: dict[tuple[str, str], list[Run]] = {}
    for point in points:
        runs.setdefault((point.model, point.cleaning), []).append(point.run)
    return runs


def _averaging(run: Run, way: str | None) -> Run:
    return replace(run, training=run.training.model_copy(update={"averaging": way}))
