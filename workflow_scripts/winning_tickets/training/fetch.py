"""Copying a pretrained model into the results, so that jobs need neither network nor cache."""

import shutil
from pathlib import Path

from huggingface_hub import model_info, snapshot_download

from winning_tickets.errors import UserError
from winning_tickets.files import DamagedError, require, write_bytes
from winning_tickets.study.fingerprint import read_marker
from winning_tickets.study.model_names import model_files, model_files_in
from winning_tickets.study.sources import folder_source
from winning_tickets.study.stages import PRETRAINED, Pretrained


def fetch_from_hub(name: str, folder: Path, pin: Path) -> str:
    """Fetch the commit that `pin` names, or else pin the newest there. Returns the commit."""
    try:
        info = model_info(name, revision=pin.read_text().strip() if pin.exists() else None)
        files = model_files([file.rfilename for file in info.siblings or []])
        cached = snapshot_download(name, revision=info.sha, allow_patterns=files)
    except Exception as error:
        raise UserError(
            f"Could not download {name} ({error}). Run the target `downloads` on a machine that "
            "reaches the Hugging Face hub, or name a folder under `models`."
        ) from None
    write_bytes(pin, f"{info.sha}\n".encode())
    _copy_model(Path(cached), folder)
    return str(info.sha)


def fetch_from_folder(source: Path, sha256: str, folder: Path) -> None:
    if not source.is_dir() or folder_source(source).sha256 != sha256:
        raise UserError(
            f"The model folder {source} is gone, or has changed since the study was started. "
            "Check `models`, and start again."
        )
    _copy_model(source, folder)


def pretrained_files(model_folder: Path) -> Path:
    """The folder that `transformers` loads, once each of its files is seen to be whole."""
    summary = read_marker(model_folder / Pretrained.MARKER)
    remedy = f"delete all of {model_folder} to have it fetched again"
    for name in summary["files"]:
        path = require(model_folder, f"{PRETRAINED}/{name}")
        # A vocabulary that is cut short would still load.
        if summary.get("sizes", {}).get(name) not in (None, path.stat().st_size):
            raise DamagedError(path, remedy)
    return model_folder / PRETRAINED


def _copy_model(source: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name in model_files_in(source):
        shutil.copyfile(source / name, folder / name)
