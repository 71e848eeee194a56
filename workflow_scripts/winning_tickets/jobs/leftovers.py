"""Finding the files that the workflow wrote and the current config no longer needs."""

import csv
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from winning_tickets.artifacts import file_names
from winning_tickets.artifacts.artifact import FINISHED, LENGTH, LOG, SETTINGS, Artifact
from winning_tickets.artifacts.file_names import own_folder
from winning_tickets.cluster.slurm import queued_jobs
from winning_tickets.errors import UserError
from winning_tickets.files import Json, partials, read_optional_json
from winning_tickets.files.locks import LEASE, LOCK, is_locked
from winning_tickets.files.new_folders import abandoned_in
from winning_tickets.jobs.launch import has_used_slurm
from winning_tickets.jobs.overwrites import is_within, source_paths
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.exhibits import EXHIBITS, OTHER_FILES, PARTIAL
from winning_tickets.plan.formats import EXPORT_FORMATS
from winning_tickets.plan.study import Study
from winning_tickets.training.progress import PROGRESS

# In order of deletion. The markers go first, so that an interrupted deletion leaves nothing that
# looks finished. The settings go last, since they identify the folder as the workflow's.
_OUR_FILES = [file_names.METRICS, Artifact.MARKER, FINISHED, *file_names.CONTENTS]
_OUR_FILES += [PROGRESS, LOG, LEASE, LOCK, SETTINGS]


@dataclass(frozen=True)
class Leftover:
    path: Path
    files: list[Path]

    @property
    def size(self) -> int:
        return sum(file.lstat().st_size for file in self.files)

    def delete(self, results: Path) -> None:
        """Delete the files and the folders left empty. A folder with a user's own file stays."""
        for file in self.files:
            file.unlink()
            for folder in file.relative_to(results).parents[:-1]:
                with suppress(OSError):
                    (results / folder).rmdir()


class KilledExport(Leftover):
    @classmethod
    def at(cls, scratch: Path) -> Self:
        return cls(scratch, [path for path in scratch.rglob("*") if path.is_file()])

    def delete(self, results: Path) -> None:
        shutil.rmtree(self.path)


def unused_folders(study: Study) -> dict[str, Json]:
    """The settings of each stored result that the study does not use, by folder."""
    unused = {}
    # Without the folder of a rate that diverged, it would be tried again.
    used = {*study.artifacts, *(run.folder for s in study.rate_searches for run in s.diverged)}
    for pattern in ("models/*", "word_lists/*", "prepared/*", "runs/*/*/*", "analyses/*"):
        for path in sorted(study.results.glob(f"{pattern}/{SETTINGS}")):
            folder = path.parent.relative_to(study.results).as_posix()
            named = re.search(rf"-([0-9a-f]{{{LENGTH}}})$", folder)
            if named and folder not in used and not path.parent.is_symlink():
                settings = read_optional_json(path)
                if settings.pop("fingerprint", None) == named[1]:
                    unused[folder] = settings
    return unused


def deletable(
    study: Study, answers: Callable[[DatasetPlan], set[str]] | None = None
) -> list[Leftover]:
    """What `clean` may delete. A stored split or model that the config names as input is kept.

    With `answers`, which gives the runs that a data set's answer may name, other runs' weights too.
    """
    if study.awaited_rates:
        raise UserError(
            "The learning rate is not chosen yet, so it is not known which runs are needed. "
            "Finish the target `baselines` first. Nothing was deleted."
        )
    sources = source_paths(study).values()
    found = [*_leftovers(study), *(_spare_weights(study, answers) if answers else [])]
    return [
        leftover
        for leftover in found
        if not any(is_within(file, source) for file in leftover.files for source in sources)
    ]


def refuse_while_jobs_run(study: Study) -> None:
    """A job left from an earlier launch may have another config, and so may need any folder."""
    queued = queued_jobs(study.results) if has_used_slurm(study.results) else {}
    busy = [f"SLURM job {job.id}" for job in queued.values()]
    folders = [study.results / name for name in [*unused_folders(study), *study.artifacts]]
    if busy := busy or [f"A job in {folder}" for folder in folders if is_locked(folder)]:
        raise UserError(
            f"{busy[0]} has not ended, and may need what would be deleted. "
            "Wait for it, or stop it. Nothing was deleted."
        )


def _leftovers(study: Study) -> Iterator[Leftover]:
    for parent in (Path(), *sorted(study.results.glob("analyses/shipped-*/"))):
        yield from map(KilledExport.at, abandoned_in(parent))
    for name in unused_folders(study):
        folder = study.results / name
        yield _existing(folder, [*_model_files(folder), *_OUR_FILES])
    yield from (leftover for leftover in _unused_views(study) if leftover.files)
    # This config never rewrites these tables and figures, so they would stay out of date.
    stale = [p for e in EXHIBITS if not e.datasets_in(study) for p in e.written_in(study.results)]
    yield from (Leftover(path, [path]) for path in stale)
    if study.stamp("report").exists() and (partial := study.results / PARTIAL).is_dir():
        texts = _existing(partial, [*OTHER_FILES, LOG]).files
        if files := [*texts, *(path for e in EXHIBITS for path in e.written_in(partial))]:
            yield Leftover(partial, files)


def _unused_views(study: Study) -> Iterator[Leftover]:
    """The copies of splits and of cleaned text that belong to no data set or cleaning any more."""
    views = ["splits", file_names.TOKEN_CARD, *(f"cleaned/{c}" for c in study.config.cleanings)]
    used = {
        study.results / own_folder(one.label) / view for one in study.datasets for view in views
    }
    for root in (".", f"{file_names.DATASETS}/*"):
        for pattern in ("splits", file_names.TOKEN_CARD, "cleaned/*"):
            for view in sorted(study.results.glob(f"{root}/{pattern}/")):
                if view not in used and not view.is_symlink():
                    yield _existing(view, file_names.VIEW_FILES)


def _spare_weights(study: Study, answers: Callable[[DatasetPlan], set[str]]) -> Iterator[Leftover]:
    """The weights of finished runs that no other run and no unfinished analysis reads.

    The study's result stays: by today's config, and by the table that the user has last seen.
    """
    read_by_runs = [needed for run in study.runs.values() for needed in run.weights_needed]
    # A learning rate that has lost may yet win, and its runs are then pruned.
    to_read = [run for search in study.rate_searches for run in search.trials]
    for analyses in (one.analyses for one in study.datasets):
        inferences = (one for target in analyses.wanted for one in analyses.inferences(target))
        to_read += [one.run for one in inferences if not study.has(one)]
        for _, path in analyses.interpolations:
            if not study.has(path) and ("connectivity" in analyses.wanted or study.has(path.twin)):
                to_read += [path.run, path.twin]
        if "deployment" in analyses.wanted or study.has(analyses.latency):
            # The answer's command exports one of these.
            to_read += [shipped.run for shipped in analyses.latency.shipped]
    needed = {run.folder for run in [*read_by_runs, *to_read]}.union(*map(answers, study.datasets))
    if (tickets := study.results / "tables/tickets.csv").exists():
        rows = csv.DictReader(tickets.read_text("utf-8").splitlines())
        needed |= {row["path"] for row in rows if row.get("sparsest_match") == "True"}
    for folder, run in study.possible_runs.items():
        weights = study.folder(run) / file_names.WEIGHTS
        if folder not in needed and study.has(run) and weights.exists():
            yield Leftover(weights, [weights])


def _existing(folder: Path, names: list[str]) -> Leftover:
    paths = [path for name in names for path in (folder / name, *partials(folder, name))]
    return Leftover(folder, [path for path in paths if path.is_file()])


def _model_files(folder: Path) -> list[str]:
    summary = read_optional_json(folder / FINISHED)
    fetched = (f"{file_names.PRETRAINED}/{name}" for name in summary.get("files", []))
    if summary:
        return [*fetched, *summary.get("exported_files", [])]
    # A job that was stopped has listed nothing yet.
    written = (
        p for n in (*EXPORT_FORMATS, file_names.PRETRAINED) for p in folder.glob(f"{n}/**/*")
    )
    return [path.relative_to(folder).as_posix() for path in written]
