"""Export a run in each format, and label the held-out rows with the exported files."""

import logging
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from winning_tickets.analysis.held_out import agreement
from winning_tickets.artifacts.analyses import Exports
from winning_tickets.artifacts.file_names import PREDICTIONS
from winning_tickets.errors import UserError
from winning_tickets.export.formats import exporter
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.writing import export_as
from winning_tickets.files import Json, atomic, check_may_write, read_json
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.examples import Examples
from winning_tickets.models.families import family_of
from winning_tickets.plan.formats import EXPORT_FORMATS, TORCH, Format
from winning_tickets.training.outcome import predictions_table, scores_of
from winning_tickets.training.starting_point import load_split

log = logging.getLogger(__name__)

_BATCH_SIZE, _TRAINING_TEXTS = 32, 500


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
            logits = stored.from_export(runtime.predict(examples, _BATCH_SIZE))
            table = predictions_table(task, split, examples, logits)
            found = scores_of(task, examples, logits)
            for size in shipped.batch_sizes:
                tables.append(table.assign(format=name, batch_size=size))
                scores.setdefault(str(size), {})[split] = found
        formats[name] = {"bytes": exported.sizes.raw, "scores": scores}
        if made_from and not family_of(SimpleNamespace(**read_json(folder / name / "config.json"))):
            train = load_split(study, run.tokens, "train")
            formats[name]["training_agreement"] = training_agreement(stored, folder, format_, train)
    with atomic(folder / PREDICTIONS) as file:
        pd.concat(tables).to_parquet(file, index=False)
    files = (path for name in formats for path in (folder / name).rglob("*") if path.is_file())
    exported_files = sorted(path.relative_to(folder).as_posix() for path in files)
    return {"formats": formats, "refused": refused, "exported_files": exported_files}


def training_agreement(run: StoredRun, folder: Path, lossy: Format, train: Examples) -> float:
    """With the run in transformers. Rounding harms some families, and no held-out row may tell."""
    sample = train.take(np.random.RandomState(0).permutation(len(train))[:_TRAINING_TEXTS])
    runtimes = (exporter(own).open_runtime(folder / own.name) for own in (lossy, TORCH))
    logits = (run.from_export(runtime.predict(sample, _BATCH_SIZE)) for runtime in runtimes)
    return agreement(run.task, *map(run.task.predictions, logits))
