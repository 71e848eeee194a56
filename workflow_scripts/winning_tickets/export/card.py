"""The model card of an exported run."""

from pathlib import Path
from typing import NamedTuple

from rich.filesize import decimal

from winning_tickets.analysis.paired import answers
from winning_tickets.analysis.verdicts import fallen_recalls
from winning_tickets.artifacts.file_names import PREDICTIONS
from winning_tickets.artifacts.run import implied_settings
from winning_tickets.cleaning.cleanings import CLEANINGS, text_steps
from winning_tickets.data.digests import DEMO_SOURCE
from winning_tickets.export.formats import exporter
from winning_tickets.export.runtime import Agreement
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.trained_model import TrainedModel
from winning_tickets.export.usage import usage
from winning_tickets.files.templates import template
from winning_tickets.models.tokenizer import NO_LIMIT
from winning_tickets.plan.formats import Format
from winning_tickets.plan.sources import remembered_sources
from winning_tickets.plan.warnings import held_out_assumption
from winning_tickets.tasks import METRIC_NAMES

_NO_SPEED_UP = (
    "The zeros are scattered. They shrink a compressed file, but not the file itself or the model "
    "in memory, and they do not speed up dense kernels."
)


class Sizes(NamedTuple):
    raw: int
    # None for an ONNX file without zeros, which hardly compresses.
    gzipped: int | None

    def __str__(self) -> str:
        gzipped = f", and {decimal(self.gzipped)} compressed with gzip" if self.gzipped else ""
        return f"{decimal(self.raw)} on disk{gzipped}"


class Exported(NamedTuple):
    run: StoredRun
    format: Format
    sizes: Sizes
    # Only a lossy format has one.
    agreement: Agreement | None

    @property
    def limit(self) -> str:
        """What its user might expect of it in vain, if anything."""
        if self.run.is_cut:
            return exporter(self.format).CARD.if_cut
        return _NO_SPEED_UP if self.run.has_mask else ""


def model_card(exported: Exported, trained: TrainedModel, folder: Path) -> str:
    run, lines = exported.run, exporter(exported.format).CARD
    steps, limit = text_steps(trained.cleaning_steps), trained.tokenizer().limit
    by_split = {"Validation": run.metrics["validation"], "Test": run.metrics}
    return template(__package__, "card.md").render(
        **exported._asdict(),
        trained=trained,
        metrics=run.metrics,
        scores={name: own for name, own in by_split.items() if "without_labels" not in own},
        settings=implied_settings(run.settings) | run.settings,
        library=lines.hub_library,
        usage=usage(trained, folder, lines, run.exported_head.has_one_logit_for(run.task)),
        steps=steps,
        cleaning=next((name for name, known in CLEANINGS.items() if known == steps), None),
        token_limit=limit if limit < NO_LIMIT else None,
        files=_data_files(run),
        metric_names=METRIC_NAMES | {"tpr": "TPR", "tnr": "TNR"},
        assumption=held_out_assumption(run.drawn_from_training),
        fallen=_fallen_recalls(run),
        limit=exported.limit,
    )


def _data_files(run: StoredRun) -> list[tuple[str, str]]:
    """Each raw file's name and digest."""
    names = {source.sha256: Path(p).name for p, source in remembered_sources(run.results).items()}
    names[DEMO_SOURCE.sha256] = "Tweets rated for Hutto and Gilbert (2014)"
    digests = (raw.get(key) for raw in run.raw_files for key in ("sha256", "labels_sha256"))
    return [(names.get(digest, "A file"), digest) for digest in digests if digest]


def _fallen_recalls(run: StoredRun) -> list[str] | None:
    """None if the predictions that it takes were deleted."""
    is_derived = run.metrics["target_sparsity"] or run.is_of_a_student
    has_labels = not any(
        "without_labels" in own for own in (run.metrics, run.metrics["validation"])
    )
    if not (is_derived and has_labels and run.task.has_classes):
        return []
    folders = [f for f in (run.folder, run.parent) if f and (f / PREDICTIONS).exists()]
    if len(folders) < 2:
        return None
    return fallen_recalls(*([answers(folder, "validation", "test")] for folder in folders))
