"""The tables and figures of a study: what each reads, and which files it has."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from winning_tickets.artifacts.artifact import Artifact
from winning_tickets.artifacts.file_names import DATASETS
from winning_tickets.config.sections import FORMATS
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import control_pairs, grouped
from winning_tickets.plan.study import Study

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
    "connectivity": "Connectivity",
}
PAGE = "report.html"
SUMMARY, ANSWER = "tables/summary.txt", "tables/answer.txt"
# The exports' table as plain text, and what the answer says of each file that it names.
EXPORTS_SUMMARY, CHOICES = "tables/deployment.txt", "tables/answer.json"
# The config and the digests that the tables were made from, for `winning_tickets.load`.
SNAPSHOT = "tables/study.json"
# The texts that a part writes beside its exhibits. Both of these write the answer.
TEXTS = {"tickets": [SUMMARY, ANSWER, CHOICES, SNAPSHOT], "deployment": [EXPORTS_SUMMARY]}
OTHER_FILES = [PAGE, *(text for texts in TEXTS.values() for text in texts)]
PARTIAL = "partial"


@dataclass(frozen=True)
class Exhibit:
    """A table, a figure or both. The module of its name in `report/exhibits` makes it."""

    name: str
    title: str
    part: str
    # The artifacts that it reads. If there are none, the study has no such exhibit.
    reads: Callable[[DatasetPlan], Sequence[Artifact]]
    table: bool = True
    figure: bool = True
    # In place of one figure, a folder with one for each value of the table's column `figure`.
    folder: bool = False
    # Whether several data sets share one figure and one printed table. Otherwise each has its own.
    joins_datasets: bool = False
    # Whether it is made from the rows of tickets.csv, which are then computed only once.
    from_verdicts: bool = False
    # What a start makes for it too. Without these it is drawn all the same.
    also_shows: Callable[[DatasetPlan], Sequence[Artifact]] = lambda _: []

    def obstacle(self, dataset: DatasetPlan) -> str | None:
        if not (dataset.splits.has_held_out_labels or self.name in _WITHOUT_LABELS):
            return "It needs labels for the validation and the test rows."
        return _LEFT_OUT.get((self.name, dataset.task.kind))

    def datasets_in(self, study: Study) -> list[DatasetPlan]:
        """The study's data sets that have this exhibit."""
        return [one for one in study.datasets if not self.obstacle(one) and self.reads(one)]

    def labels_in(self, study: Study) -> list[str]:
        """Of each data set that has a figure or a printed table of its own, or else one empty."""
        return [""] if self.joins_datasets else [d.label for d in self.datasets_in(study)]

    def artifacts_in(self, study: Study) -> list[Artifact]:
        return [made for dataset in self.datasets_in(study) for made in self.reads(dataset)]

    def inputs_in(self, study: Study) -> list[Artifact]:
        shown = (made for one in self.datasets_in(study) for made in self.also_shows(one))
        return [*self.artifacts_in(study), *shown]

    def is_ready_in(self, study: Study) -> bool:
        return study.has(*self.artifacts_in(study))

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


def _runs(dataset: DatasetPlan) -> Sequence[Artifact]:
    return list({point.run.folder: point.run for point in dataset.points}.values())


def _rates(dataset: DatasetPlan) -> Sequence[Artifact]:
    return [run for search in dataset.rate_searches for run in search.stable_trials]


def _judged(dataset: DatasetPlan) -> Sequence[Artifact]:
    return _runs(dataset) if any(point.method.is_judged for point in dataset.ticket_search) else []


def _controls(dataset: DatasetPlan) -> Sequence[Artifact]:
    return _runs(dataset) if any(control_pairs(grouped(dataset.ticket_search))) else []


def _criteria(dataset: DatasetPlan) -> Sequence[Artifact]:
    points = [point for point in dataset.ticket_search if point.series.criterion]
    return _runs(dataset) if len({point.series.criterion for point in points}) > 1 else []


def _transfers(dataset: DatasetPlan) -> Sequence[Artifact]:
    return _runs(dataset) if any(point.series.mask_from for point in dataset.ticket_search) else []


def _trained(dataset: DatasetPlan) -> Sequence[Artifact]:
    return [point.run for point in dataset.points if point.run.trains]


def _cut(dataset: DatasetPlan) -> Sequence[Artifact]:
    return [run for run in dataset.runs.values() if run.is_reshaped]


def _exports(dataset: DatasetPlan) -> Sequence[Artifact]:
    latency = dataset.analyses.latency
    artifacts = [artifact for shipped in latency.shipped for artifact in (shipped.run, shipped)]
    return [dataset.splits, *artifacts, latency] if artifacts else []


def _baselines(dataset: DatasetPlan) -> Sequence[Artifact]:
    return [point.run for point in dataset.baselines]


def _bags(dataset: DatasetPlan) -> Sequence[Artifact]:
    return list(dataset.analyses.bags_of_words.values())


def _members(dataset: DatasetPlan) -> Sequence[Artifact]:
    members = dataset.analyses.members
    return [run for runs in members.values() for run in runs] if len(members) > 1 else []


def _cleanings(dataset: DatasetPlan) -> Sequence[Artifact]:
    tokens = [point.run.tokens for point in dataset.baselines]
    return (
        [*members, *tokens] if len(dataset.cleanings) > 1 and (members := _members(dataset)) else []
    )


def _masks(dataset: DatasetPlan) -> Sequence[Artifact]:
    return list(dataset.analyses.mask_counts.values())


def _two_masks(dataset: DatasetPlan) -> Sequence[Artifact]:
    masked = [point for point in dataset.ticket_search if point.has_own_mask]
    series = {(p.method, p.series.criterion, p.series.rewind, p.run.seed) for p in masked}
    return _masks(dataset) if len(series) > 1 else []


def _explained(dataset: DatasetPlan) -> Sequence[Artifact]:
    return [artifact for e in dataset.analyses.explained.values() for artifact in (e.run, e)]


def _agreements(dataset: DatasetPlan) -> Sequence[Artifact]:
    return [scores for _, *both in dataset.analyses.agreements for scores in both]


def _pruned_texts(dataset: DatasetPlan) -> Sequence[Artifact]:
    runs = [point.run for point in dataset.ticket_search]
    return [dataset.splits, *runs] if dataset.analyses.agreements else []


def _seeds(dataset: DatasetPlan) -> Sequence[Artifact]:
    return [artifact for s in dataset.analyses.inferences("stability") for artifact in (s.run, s)]


def _twins(dataset: DatasetPlan) -> Sequence[Artifact]:
    paths = (path for _, path in dataset.analyses.interpolations)
    return [artifact for path in paths for artifact in (path.run, path.twin, path)]


# By exhibit and `data.task`, why it has no meaning there.
_LEFT_OUT = {
    ("confusion", "regression"): "It counts classes, and regression has none.",
    ("confusion", "multi_label"): "With several labels a text, no one prediction takes a label's "
    "place. text_groups.csv has each class's recall.",
    ("faithfulness", "regression"): "It measures lost probability, and a predicted score has none.",
    ("diversity", "regression"): "It counts wrong predictions, and a score is never just right.",
}
_WITHOUT_LABELS = ("runs", "deployment", "shapes")
_JOINED: Json = {"joins_datasets": True, "from_verdicts": True}
_MAIN: Json = _JOINED | {"also_shows": _bags}
EXHIBITS = [
    Exhibit("baselines", "Dense models", "baselines", _baselines, figure=False),
    Exhibit("bag_of_words", "Without a transformer", "baselines", _bags, figure=False),
    Exhibit("cleanings", "Cleanings", "baselines", _cleanings),
    Exhibit("learning_rates", "Learning rates", "baselines", _rates, figure=False),
    Exhibit("accuracy_vs_sparsity", "Score by sparsity", "tickets", _runs, table=False, **_MAIN),
    Exhibit("main", "Main table", "tickets", _judged, figure=False, **_MAIN),
    Exhibit("tickets", "Verdicts", "tickets", _runs, figure=False, from_verdicts=True),
    Exhibit("controls", "Beside the controls", "tickets", _controls, figure=False),
    Exhibit("criteria", "Criteria, pair by pair", "tickets", _criteria, figure=False),
    Exhibit("transfer", "Transfer of masks", "tickets", _transfers, **_JOINED),
    Exhibit("runs", "Every run", "tickets", _runs, figure=False),
    Exhibit(
        "accuracy_vs_latency",
        "Score by latency",
        "deployment",
        _exports,
        table=False,
        also_shows=_bags,
    ),
    Exhibit("deployment", "Latency, size and verdicts", "deployment", _exports, figure=False),
    Exhibit("shapes", "What is left of each layer", "masks", _cut),
    Exhibit("layers", "Where masks prune", "masks", _masks),
    Exhibit("overlap", "Overlap of masks", "masks", _two_masks),
    Exhibit("training_curves", "Training curves", "training", _trained, table=False),
    Exhibit("confusion", "Confusion matrices", "training", _runs, table=False),
    Exhibit("explanations", "Best and worst predictions", "explanations", _explained, folder=True),
    Exhibit("faithfulness", "Faithfulness of the explainers", "explanations", _explained),
    Exhibit("agreement", "Agreement with the parent", "explanations", _agreements),
    Exhibit("text_groups", "Which texts pruning costs", "explanations", _pruned_texts),
    Exhibit("ensemble", "Ensembles and their members", "ensemble", _members),
    Exhibit("diversity", "Shared errors", "ensemble", _members),
    Exhibit("stability", "Differences between seeds", "stability", _seeds),
    Exhibit("connectivity", "Paths between twins", "connectivity", _twins),
]


def exhibit_named(name: str) -> Exhibit:
    return next(exhibit for exhibit in EXHIBITS if exhibit.name == name)


def exhibits_of(study: Study, *parts: str) -> list[Exhibit]:
    return [e for e in EXHIBITS if e.part in parts and e.datasets_in(study)]


def wanted_parts(study: Study) -> list[str]:
    """The parts that the target `all` makes. Exports that are timed decide the answer anyway."""
    is_timed = exhibit_named("deployment").is_ready_in(study)
    disabled = set(study.config.disabled) - ({"deployment"} if is_timed else set())
    return [part for part in PARTS if part not in disabled and exhibits_of(study, part)]


def caption_file(study: Study, exhibit: Exhibit, kind: str, label: str = "") -> Path:
    """Where Snakemake's own report finds the caption. `kind` is "table" or "figure"."""
    name = ".".join(filter(None, [exhibit.name, label, kind, "rst"]))
    return study.stamp(exhibit.part).with_name(name)
