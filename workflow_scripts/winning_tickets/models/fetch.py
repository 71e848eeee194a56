"""Copying a pretrained model into the results, so that jobs need neither network nor cache."""

import shutil
from pathlib import Path

from huggingface_hub import model_info, snapshot_download

from winning_tickets.errors import UserError
from winning_tickets.files import DamagedError, require, write_bytes
from winning_tickets.settings.model_names import model_files, model_files_in
from winning_tickets.stages.file_names import PRETRAINED
from winning_tickets.stages.fingerprint import read_marker
from winning_tickets.stages.inputs import Pretrained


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
    copy_model(Path(cached), folder)
    return str(info.sha)


def pretrained_files(model_folder: Path) -> Path:
    """The folder that `transformers` loads, after a check that none of its files is truncated."""
    summary = read_marker(model_folder / Pretrained.MARKER)
    remedy = f"delete all of {model_folder} to have it fetched again"
    for name in summary["files"]:
        path = require(model_folder, f"{PRETRAINED}/{name}")
        # Sizes are compared too, since a truncated vocabulary would load without an error.
        if summary.get("sizes", {}).get(name) not in (None, path.stat().st_size):
            raise DamagedError(path, remedy)
    return model_folder / PRETRAINED


def copy_model(source: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name in model_files_in(source):
        shutil.copyfile(source / name, folder / name)
