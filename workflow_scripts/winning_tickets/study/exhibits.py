"""The tables and figures of a study: what each reads, and which files it has."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from winning_tickets.files import Json
from winning_tickets.stages.file_names import DATASETS
from winning_tickets.stages.fingerprint import Stage
from winning_tickets.study.config import FORMATS
from winning_tickets.study.plan import Study

# A part is one job, and one section of the report.
PARTS = {
    "baselines": "Baselines",
    "tickets": "Tickets and controls",
    "deployment": "Exported models",
    "masks": "What is pruned",
    "training": "Training and errors",
    "explanations": "Explanations",
    "ensemble": "Ensemble",
    "stability": "Stability",
}
PAGE = "report.html"
SUMMARY, ANSWER = "tables/summary.txt", "tables/answer.txt"
DEPLOYMENT_ANSWER = "tables/deployment.txt"
# The config and the digests that the tables were made from, for `winning_tickets.load`.
SNAPSHOT = "tables/study.json"
# The texts that a part writes beside its exhibits.
TEXTS = {"tickets": [SUMMARY, ANSWER, SNAPSHOT], "deployment": [DEPLOYMENT_ANSWER]}
OTHER_FILES = [PAGE, *(text for texts in TEXTS.values() for text in texts)]
PARTIAL = "partial"


@dataclass(frozen=True)
class Exhibit:
    """A table, a figure or both. The module of its name in `report/exhibits` makes it."""

    name: str
    title: str
    part: str
    # The stages that it reads. If there are none, the study has no such exhibit.
    reads: Callable[[Study], Sequence[Stage]]
    table: bool = True
    figure: bool = True
    # In place of one figure, a folder with one for each value of the table's column `figure`.
    folder: bool = False
    # By `data.task`, why it has no meaning there.
    not_for: tuple[tuple[str, str], ...] = ()
    # Whether several data sets share one figure and one printed table. Otherwise each has its own.
    joins_sets: bool = False
    # Whether it is made from the rows of tickets.csv, which are then computed only once.
    from_verdicts: bool = False

    def obstacle(self, study: Study) -> str | None:
        return dict(self.not_for).get(study.task.kind)

    def sets_in(self, study: Study) -> list[Study]:
        """The study's data sets that have this exhibit."""
        return [one for one in study.sets if not self.obstacle(one) and self.reads(one)]

    def stages_in(self, study: Study) -> list[Stage]:
        return [stage for one in study.sets if not self.obstacle(one) for stage in self.reads(one)]

    @property
    def table_files(self) -> list[str]:
        return [f"tables/{self.name}.{end}" for end in ("csv", "md", "tex") if self.table]

    def figure_files(self, formats: Iterable[str]) -> list[str]:
        """From a set's own folder. They leave out the files in a folder of figures."""
        has_one_figure = self.figure and not self.folder
        return [f"figures/{self.name}.{end}" for end in _figure_endings(formats) if has_one_figure]

    def files(self, formats: Iterable[str]) -> list[str]:
        return [*self.table_files, *self.figure_files(formats)]

    def written_in(self, results: Path) -> list[Path]:
        """Its files that exist, whichever config wrote them."""
        paths = [results / file for file in self.table_files]
        for root in (results, *sorted(results.glob(f"{DATASETS}/*/"))):
            paths += [root / file for file in self.figure_files(FORMATS)]
            for end in _figure_endings(FORMATS) if self.folder else []:
                paths += sorted(root.glob(f"figures/{self.name}/*.{end}"))
        return [path for path in paths if path.is_file()]


def _figure_endings(formats: Iterable[str]) -> list[str]:
    return [*dict.fromkeys(formats), "csv", "txt", "tex"]


def _runs(study: Study) -> Sequence[Stage]:
    return list({point.run.folder: point.run for point in study.points}.values())


def _rates(study: Study) -> Sequence[Stage]:
    return [run for search in study.rate_searches for run in search.stable_trials]


def _judged(study: Study) -> Sequence[Stage]:
    return _runs(study) if any(point.parent for point in study.ticket_search) else []


def _criteria(study: Study) -> Sequence[Stage]:
    points = [point for point in study.ticket_search if point.series.criterion]
    return _runs(study) if len({point.series.criterion for point in points}) > 1 else []


def _transfers(study: Study) -> Sequence[Stage]:
    return _runs(study) if any(point.series.mask_from for point in study.ticket_search) else []


def _trained(study: Study) -> Sequence[Stage]:
    return [point.run for point in study.points if not point.run.is_given]


def _cut(study: Study) -> Sequence[Stage]:
    return [run for run in study.runs.values() if run.cut]


def _exports(study: Study) -> Sequence[Stage]:
    latency = study.analyses.latency
    stages = [stage for shipped in latency.shipped for stage in (shipped.run, shipped)]
    return [*stages, latency] if stages else []


def _baselines(study: Study) -> Sequence[Stage]:
    return [point.run for point in study.baselines]


def _members(study: Study) -> Sequence[Stage]:
    members = study.analyses.members
    return [run for runs in members.values() for run in runs] if len(members) > 1 else []


def _cleanings(study: Study) -> Sequence[Stage]:
    tokens = [point.run.tokens for point in study.baselines]
    return [*members, *tokens] if len(study.cleanings) > 1 and (members := _members(study)) else []


def _masks(study: Study) -> Sequence[Stage]:
    return list(study.analyses.mask_counts.values())


def _two_masks(study: Study) -> Sequence[Stage]:
    masked = [point for point in study.ticket_search if point.has_own_mask]
    series = {(p.method, p.series.criterion, p.series.rewind, p.run.seed) for p in masked}
    return _masks(study) if len(series) > 1 else []


def _explained(study: Study) -> Sequence[Stage]:
    return [stage for e in study.analyses.explained.values() for stage in (e.run, e)]


def _agreements(study: Study) -> Sequence[Stage]:
    return [scores for _, *both in study.analyses.agreements for scores in both]


def _pruned_texts(study: Study) -> Sequence[Stage]:
    runs = [point.run for point in study.ticket_search]
    return [study.splits, *runs] if study.analyses.agreements else []


def _seeds(study: Study) -> Sequence[Stage]:
    return [stage for s in study.analyses.inferences("stability") for stage in (s.run, s)]


_NO_CLASSES = ("regression", "It counts classes, and regression has none.")
_NO_ERRORS = (
    "regression",
    "It counts wrong predictions, and a predicted score is never just right.",
)
_NO_PROBABILITY = ("regression", "It measures lost probability, and a predicted score has none.")
_NO_ONE_PREDICTION = (
    "multi_label",
    "With several labels a text, no one prediction takes a label's place. "
    "text_groups.csv has each class's recall.",
)
_JOINED: Json = {"joins_sets": True, "from_verdicts": True}
EXHIBITS = [
    Exhibit("baselines", "Dense models", "baselines", _baselines, figure=False),
    Exhibit("cleanings", "Cleanings", "baselines", _cleanings),
    Exhibit("learning_rates", "Learning rates", "baselines", _rates, figure=False),
    Exhibit("accuracy_vs_sparsity", "Score by sparsity", "tickets", _runs, table=False, **_JOINED),
    Exhibit("main", "Main table", "tickets", _judged, figure=False, **_JOINED),
    Exhibit("tickets", "Verdicts", "tickets", _runs, figure=False, from_verdicts=True),
    Exhibit("criteria", "Criteria, pair by pair", "tickets", _criteria, figure=False),
    Exhibit("transfer", "Transfer of masks", "tickets", _transfers, **_JOINED),
    Exhibit("runs", "Every run", "tickets", _runs, figure=False),
    Exhibit("accuracy_vs_latency", "Score by latency", "deployment", _exports, table=False),
    Exhibit("deployment", "Latency, size and verdicts", "deployment", _exports, figure=False),
    Exhibit("shapes", "What is left of each layer", "masks", _cut),
    Exhibit("layers", "Where masks prune", "masks", _masks),
    Exhibit("overlap", "Overlap of masks", "masks", _two_masks),
    Exhibit("training_curves", "Training curves", "training", _trained, table=False),
    Exhibit(
        "confusion",
        "Confusion matrices",
        "training",
        _runs,
        table=False,
        not_for=(_NO_CLASSES, _NO_ONE_PREDICTION),
    ),
    Exhibit("explanations", "Best and worst predictions", "explanations", _explained, folder=True),
    Exhibit(
        "faithfulness",
        "Faithfulness of the explainers",
        "explanations",
        _explained,
        not_for=(_NO_PROBABILITY,),
    ),
    Exhibit("agreement", "Agreement with the parent", "explanations", _agreements),
    Exhibit("text_groups", "Which texts pruning costs", "explanations", _pruned_texts),
    Exhibit("ensemble", "Ensembles and their members", "ensemble", _members),
    Exhibit("diversity", "Shared errors", "ensemble", _members, not_for=(_NO_ERRORS,)),
    Exhibit("stability", "Differences between seeds", "stability", _seeds),
]


def exhibits_of(study: Study, *parts: str) -> list[Exhibit]:
    return [e for e in EXHIBITS if e.part in parts and e.sets_in(study)]


def wanted_parts(study: Study) -> list[str]:
    """The parts that the target `all` makes."""
    enabled = (part for part in PARTS if part not in study.config.disabled)
    return [part for part in enabled if exhibits_of(study, part)]


def caption_file(study: Study, exhibit: Exhibit, kind: str) -> Path:
    """Where Snakemake's own report finds the caption. `kind` is "table" or "figure"."""
    name = ".".join(filter(None, [exhibit.name, study.set_name, kind, "rst"]))
    return study.stamp(exhibit.part).with_name(name)
