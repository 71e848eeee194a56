"""Filling an artifact's folder exactly once."""

import logging
from collections.abc import Callable
from pathlib import Path

from winning_tickets.artifacts.artifact import FINISHED, SETTINGS, Artifact
from winning_tickets.artifacts.file_names import (
    CUT_WEIGHTS,
    PRETRAINED,
    PROJECTION,
    STATE,
    TUTORS_OUTPUTS,
)
from winning_tickets.files import Json, partials, read_json, write_json
from winning_tickets.files.locks import holding_folder
from winning_tickets.plan.study import Study

log = logging.getLogger(__name__)


def build(study: Study, artifact: Artifact, make: Callable[[Path], Json]) -> None:
    """Let `make` fill the folder and return its summary, unless that has been done before."""
    folder = study.folder(artifact)
    with holding_folder(folder):
        for path in [*partials(folder), *partials(folder / PRETRAINED)]:
            path.unlink(missing_ok=True)
        if (folder / FINISHED).exists() and not artifact.CAN_BE_REPEATED:
            log.info("Finished before. To make it again, delete %s", folder)
        else:
            write_json(
                folder / SETTINGS, {"fingerprint": artifact.fingerprint, **artifact.settings}
            )
            write_json(folder / FINISHED, make(folder))
        write_json(study.marker(artifact), read_json(folder / FINISHED))
        # The checkpoint is deleted last, so that a killed job leaves either it or the result.
        for path in (folder / name for name in (STATE, CUT_WEIGHTS, PROJECTION, TUTORS_OUTPUTS)):
            path.unlink(missing_ok=True)


def restore_earlier_results(study: Study) -> None:
    """Snakemake deletes a marker before its job runs. A repeat that failed must lose nothing."""
    for artifact in study.artifacts.values():
        finished = study.folder(artifact) / FINISHED
        if artifact.CAN_BE_REPEATED and finished.exists() and not study.has(artifact):
            write_json(study.marker(artifact), read_json(finished))
