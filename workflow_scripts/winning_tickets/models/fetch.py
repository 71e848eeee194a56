"""Copying a pretrained model into the results, so that jobs need neither network nor cache."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import model_info, snapshot_download

from winning_tickets.errors import UserError, first_line
from winning_tickets.files import DamagedError, require, write_bytes
from winning_tickets.settings.model_names import (
    ADAPTER_CONFIG,
    CONFIG_AND_TOKENIZER_SUFFIXES,
    base_of_adapter,
    canonical_name,
    is_folder,
    may_be_loaded,
    model_files,
    model_files_in,
)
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
    """An adapter is merged on the way."""
    folder.mkdir(exist_ok=True)
    if not (source / ADAPTER_CONFIG).exists():
        for name in filter(may_be_loaded, model_files_in(source)):
            shutil.copyfile(source / name, folder / name)
        return
    # peft takes seconds to import.
    from winning_tickets.models.adapters import merge_adapter

    base = base_of_adapter(source)
    try:
        merge_adapter(source, local_files(base) if base else source, folder)
    except UserError as error:
        raise UserError(
            f"The model has a LoRA adapter{f' for {base}' if base else ''}. {error}"
        ) from None


def local_files(name: str, with_weights: bool = True) -> Path:
    """The folder that a model's name stands for. A hub model is fetched into the hub's cache."""
    if is_folder(name):
        return Path(name).expanduser()

    def fetched(*patterns: str) -> Path:
        wanted = [*(f"*{suffix}" for suffix in CONFIG_AND_TOKENIZER_SUFFIXES), *patterns]
        hub_name = canonical_name(name)
        return Path(snapshot_download(hub_name, allow_patterns=wanted, ignore_patterns="*/*"))

    try:
        folder = fetched("*.safetensors") if with_weights else fetched()
        if with_weights and not any(folder.glob("*.safetensors")):
            return fetched("*_model*.bin")
    except Exception as error:
        raise UserError(
            f"{name} is no folder, and was not found on the Hugging Face hub "
            f"({first_line(error)}). Check its name, or name a folder."
        ) from None
    return folder


@contextmanager
def plain_model(name: str) -> Iterator[Path]:
    """A folder that `transformers` loads without `peft`, for use outside a study."""
    if not ((folder := local_files(name)) / ADAPTER_CONFIG).exists():
        yield folder
        return
    with TemporaryDirectory() as merged:
        copy_model(folder, Path(merged))
        yield Path(merged)
