"""The criteria that a config names, and their trials."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from winning_tickets.artifacts.artifact import Artifact
from winning_tickets.artifacts.inputs import Tokens
from winning_tickets.artifacts.run import OwnCriterion, Run
from winning_tickets.config.pruning import Pruning, file_and_function
from winning_tickets.config.schema import suggest
from winning_tickets.data.digests import Source
from winning_tickets.errors import UserError
from winning_tickets.pruning.criteria import CRITERIA, Criterion, magnitude

Criteria = Mapping[str, Criterion | OwnCriterion]


@dataclass(frozen=True)
class CriterionTrial(Artifact):
    """A criterion has worked on a tiny model and a few training rows."""

    criterion: Criterion | OwnCriterion
    tokens: Tokens
    embeddings: bool
    # 2 if it also scores weights that are pruned already.
    rounds: int
    # A run that uses it, for its seed and its class weights.
    run: Run = field(compare=False)

    @property
    def inputs(self) -> list[Artifact]:
        return [self.tokens, self.tokens.model]

    @property
    def stem(self) -> str:
        return "prepared/criterion"


def check_criteria(pruning: Pruning) -> None:
    for name in pruning.criteria:
        file, function = file_and_function(name)
        if name not in CRITERIA and not (file and function.isidentifier()):
            raise UserError(
                f"Config error: pruning.criteria: {name} is no built-in criterion. "
                f"{suggest(name, CRITERIA)} Name your own by its file and its function, as in "
                "mine.py:score."
            )


def criteria_of(pruning: Pruning, sources: Mapping[str, Source]) -> Criteria:
    """By the name in the config. If two names mean one function, the first is used."""
    names: dict[Criterion | OwnCriterion, str] = {}
    for name in pruning.criteria:
        file, function = file_and_function(name)
        criterion = CRITERIA.get(name) or OwnCriterion(sources[file].sha256, function, file)
        names.setdefault(criterion, name)
    return {name: criterion for criterion, name in names.items()}


def trials_for(runs: Iterable[Run], criteria: Criteria) -> dict[CriterionTrial, list[Run]]:
    """Each trial, with the runs that need it. Magnitude cannot fail, and has none."""
    tried = [criterion for criterion in criteria.values() if criterion is not magnitude]
    users: dict[tuple[Criterion | OwnCriterion, Tokens], list[Run]] = {}
    for run in runs:
        if run.mask and run.mask.criterion and run.mask.criterion in tried:
            users.setdefault((run.mask.criterion, run.tokens), []).append(run)
    trials = {}
    for (criterion, tokens), own in users.items():
        rounds = 2 if any(run.source and run.source.mask for run in own) else 1
        trials[CriterionTrial(criterion, tokens, own[0].prunes_embeddings, rounds, own[0])] = own
    return trials
