"""Export a run in each format, and label the held-out rows with the exported files."""

import logging
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from winning_tickets.artifacts.analyses import Exports
from winning_tickets.artifacts.file_names import PREDICTIONS
from winning_tickets.errors import UserError
from winning_tickets.export.formats import exporter
from winning_tickets.export.runtime import Runtime
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.writing import export_as
from winning_tickets.files import Json, atomic, check_may_write
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.examples import Examples, in_batches
from winning_tickets.plan.formats import EXPORT_FORMATS, TORCH, Format
from winning_tickets.tasks import Array
from winning_tickets.training.outcome import predictions_table
from winning_tickets.training.starting_point import load_split

log = logging.getLogger(__name__)

_BATCH_SIZE = 32


def make(launch: Launch, shipped: Exports, folder: Path) -> Json:
    study, run = launch.study, shipped.run
    task, stored = study.task_of(run), StoredRun.open(study.folder(run))
    splits = {name: load_split(study, run.tokens, name) for name in ("validation", "test")}
    formats: Json = {}
    refused, tables = {}, []
    for name, format_ in EXPORT_FORMATS.items():
        log.info("Exporting and scoring it as %s", name)
        check_may_write()
        # An earlier attempt may have got this far.
        shutil.rmtree(folder / name, ignore_errors=True)
        made_from = format_.made_from
        source = folder / made_from.name if made_from and made_from.name in formats else None
        try:
            exported = export_as(format_, stored, folder / name, source)
        except UserError as error:
            if format_ is TORCH:
                raise
            refused[name] = str(error)
            continue
        runtime = exporter(format_).open_runtime(folder / name)
        scores: Json = {}
        for split, examples in splits.items():
            for size, own in _logits(runtime, format_, examples, shipped.batch_sizes).items():
                logits = stored.from_export(own)
                table = predictions_table(task, split, examples, logits)
                tables.append(table.assign(format=name, batch_size=size))
                found = task.all_scores(examples.labels, logits) | {"rows": len(examples)}
                scores.setdefault(str(size), {})[split] = found
        formats[name] = {"bytes": exported.sizes.raw, "scores": scores}
    with atomic(folder / PREDICTIONS) as file:
        pd.concat(tables).to_parquet(file, index=False)
    files = (path for name in formats for path in (folder / name).rglob("*") if path.is_file())
    exported_files = sorted(path.relative_to(folder).as_posix() for path in files)
    return {"formats": formats, "refused": refused, "exported_files": exported_files}


def _logits(
    runtime: Runtime, format_: Format, examples: Examples, batch_sizes: tuple[int, ...]
) -> dict[int, Array]:
    if not format_.depends_on_batch:
        logits = runtime.predict(examples, _BATCH_SIZE)
        return dict.fromkeys(batch_sizes, logits)
    # A text's neighbours come at random, as on a server.
    order = np.random.RandomState(0).permutation(len(examples))
    return {size: runtime.predict_in(examples, in_batches(order, size)) for size in batch_sizes}
