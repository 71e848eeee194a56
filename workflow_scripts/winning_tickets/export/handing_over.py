"""Copying the export that `shrink` has chosen to the folder that its user named."""

import shutil
from pathlib import Path

from winning_tickets.data.digests import files_source
from winning_tickets.export.evidence import add_evidence
from winning_tickets.files import read_optional_json, write_json
from winning_tickets.files.new_folders import check_new_folder, new_folder

# The digest of each folder as it was written. The same command may run again, with more labels.
_WRITTEN = Path(".snakemake/shrink-outputs.json")


def check_output(output: Path) -> None:
    if not _is_as_written(output):
        check_new_folder(output)


def hand_over(results: Path, export: str, run: str, output: Path) -> None:
    """The very files that were judged and timed. Both paths are as deployment.csv has them."""
    # It imports transformers, which `check_output` can do without.
    from winning_tickets.export.trained_model import TrainedModel

    # Opening it checks that its files are whole.
    format_ = TrainedModel.open(results / export).format
    with new_folder(output, replaces=_is_as_written(output)) as folder:
        shutil.copytree(results / export, folder)
        add_evidence(folder, format_, results, Path(run).name)
    write_json(_WRITTEN, read_optional_json(_WRITTEN) | {str(output.resolve()): _digest(output)})


def _is_as_written(output: Path) -> bool:
    written = read_optional_json(_WRITTEN).get(str(output.resolve()))
    return bool(written) and output.is_dir() and written == _digest(output)


def _digest(folder: Path) -> str:
    files = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return files_source(folder, sorted(files)).sha256
