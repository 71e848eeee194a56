"""Finding what the product wrote and the current config no longer needs."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from winning_tickets.errors import UserError
from winning_tickets.files import Json, partial_path, read_notes
from winning_tickets.jobs.launch import has_used_slurm
from winning_tickets.jobs.locks import LEASE, LOCK, is_locked
from winning_tickets.jobs.overwrites import is_within, source_paths
from winning_tickets.jobs.progress import PROGRESS
from winning_tickets.jobs.slurm import queued_jobs
from winning_tickets.settings.hashed import SPLITS
from winning_tickets.stages import file_names
from winning_tickets.stages.fingerprint import FINISHED, LENGTH, LOG, SETTINGS, Stage
from winning_tickets.study.exhibits import ANSWER, EXHIBITS, PAGE, PARTIAL, SUMMARY
from winning_tickets.study.plan import Study

# The marker comes first, so that a deletion that is cut short leaves nothing that looks finished.
# The settings come last, since they show whose folder it is.
_OUR_FILES = [
    *(file_names.METRICS, Stage.MARKER, FINISHED),
    *(
        file_names.WEIGHTS,
        file_names.MASK,
        file_names.STATE,
        file_names.PREDICTIONS,
        file_names.HISTORY,
    ),
    *(file_names.WORD_TABLE, file_names.JAMSPELL_MODEL, f"{file_names.JAMSPELL_MODEL}.spell"),
    *(file_names.WORD_SCORES, *file_names.SPLIT_FILES),
    *(f"{split}.safetensors" for split in SPLITS),
    *(file_names.DIVERGED, PROGRESS, LOG, LEASE, LOCK, SETTINGS),
]


@dataclass(frozen=True)
class Leftover:
    path: Path
    files: list[Path]

    @property
    def size(self) -> int:
        return sum(file.lstat().st_size for file in self.files)

    def delete(self, results: Path) -> None:
        """Also removes the folders that this empties. A user's own file keeps its folder."""
        for file in self.files:
            file.unlink()
            for folder in file.relative_to(results).parents[:-1]:
                with suppress(OSError):
                    (results / folder).rmdir()


def unused_folders(study: Study) -> dict[str, Json]:
    """The settings of each stored result that the study does not use, by folder."""
    unused = {}
    for pattern in ("models/*", "word_lists/*", "prepared/*", "runs/*/*/*", "analyses/*"):
        for path in sorted(study.results.glob(f"{pattern}/{SETTINGS}")):
            folder = path.parent.relative_to(study.results).as_posix()
            named = re.search(rf"-([0-9a-f]{{{LENGTH}}})$", folder)
            if named and folder not in study.stages and not path.parent.is_symlink():
                settings = read_notes(path)
                if settings.pop("fingerprint", None) == named[1]:
                    unused[folder] = settings
    return unused


def deletable(study: Study, weights: bool) -> list[Leftover]:
    """Never a folder that holds one of the study's sources, such as a stored split or model."""
    sources = source_paths(study).values()
    found = [*_leftovers(study), *(_spare_weights(study) if weights else [])]
    return [
        leftover
        for leftover in found
        if not any(is_within(file, source) for file in leftover.files for source in sources)
    ]


def refuse_beside_jobs(study: Study) -> None:
    """A job that has outlived its start may have another config, and need any folder."""
    queued = queued_jobs(study.results, must_answer=True) if has_used_slurm(study.results) else {}
    busy = [f"SLURM job {job.id}" for job in queued.values()]
    folders = [study.results / name for name in [*unused_folders(study), *study.stages]]
    if busy := busy or [f"A job in {folder}" for folder in folders if is_locked(folder)]:
        raise UserError(
            f"{busy[0]} has not ended, and may need what would be deleted. "
            "Wait for it, or stop it. Nothing was deleted."
        )


def _leftovers(study: Study) -> Iterator[Leftover]:
    for name in unused_folders(study):
        folder = study.results / name
        yield _existing(folder, [*_model_files(folder), *_OUR_FILES])
    for view in sorted(study.results.glob("cleaned/*/")):
        if view.name not in study.cleanings and not view.is_symlink():
            leftover = _existing(view, file_names.VIEW_FILES)
            if leftover.files:
                yield leftover
    # No target of this config writes these, so they would show an earlier one for good.
    stale = [p for e in EXHIBITS if not e.reads(study) for p in e.written_in(study.results)]
    yield from (Leftover(path, [path]) for path in stale)
    if study.stamp("report").exists() and (partial := study.results / PARTIAL).is_dir():
        texts = _existing(partial, [PAGE, SUMMARY, ANSWER, LOG]).files
        if files := [*texts, *(path for e in EXHIBITS for path in e.written_in(partial))]:
            yield Leftover(partial, files)


def _spare_weights(study: Study) -> Iterator[Leftover]:
    """Of finished runs that nothing is pruned from, starts from or has yet to read.

    Those of the sparsest matches stay too: they are what the study was for.
    """
    read_by_runs = [needed for run in study.runs.values() for needed in run.weights_needed]
    inferences = (r for target in study.analyses.wanted for r in study.analyses.inferences(target))
    to_read = [inference.run for inference in inferences if not study.marker(inference).exists()]
    needed = {run.folder for run in [*read_by_runs, *to_read]}
    if (tickets := study.results / "tables/tickets.csv").exists():
        rows = csv.DictReader(tickets.read_text("utf-8").splitlines())
        needed |= {row["path"] for row in rows if row.get("sparsest_match") == "True"}
    for folder, run in study.runs.items():
        weights = study.folder(run) / file_names.WEIGHTS
        if folder not in needed and study.marker(run).exists() and weights.exists():
            yield Leftover(weights, [weights])


def _existing(folder: Path, names: list[str]) -> Leftover:
    paths = [path for name in names for path in (folder / name, partial_path(folder / name))]
    return Leftover(folder, [path for path in paths if path.is_file()])


def _model_files(folder: Path) -> list[str]:
    summary = read_notes(folder / FINISHED)
    return [f"{file_names.PRETRAINED}/{name}" for name in summary.get("files", [])]
