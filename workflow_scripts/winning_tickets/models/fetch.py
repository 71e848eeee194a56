"""Copying a pretrained model into the results, so that jobs need neither network nor cache."""

import filecmp
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from winning_tickets.artifacts.artifact import read_marker
from winning_tickets.artifacts.file_names import BASE_MODEL, PRETRAINED
from winning_tickets.artifacts.inputs import Pretrained
from winning_tickets.config import model_names
from winning_tickets.errors import UserError
from winning_tickets.files import (
    DamagedError,
    copy_file,
    read_optional_json,
    require,
    write_bytes,
    write_json,
)
from winning_tickets.models.files import (
    ADAPTER_CONFIG,
    base_of_adapter,
    may_be_loaded,
    model_files_in,
)
from winning_tickets.models.hub import snapshot


def fetch_from_hub(model: Pretrained, results: Path) -> str:
    """Fetch the commit that was fetched before, or else pin the newest. Returns the commit."""
    pinned = _pinned_commit(model, results)
    cached = snapshot(f"{model.hub_name}@{pinned}" if pinned else model.source)
    write_bytes(_pin(model, results), f"{cached.name}\n".encode())
    copy_model(cached, results / model.folder / PRETRAINED)
    return cached.name


def name_of_newest(name: str, results: Path) -> str:
    """A name under which a study in `results` gets the model as it is on the hub now.

    That is `name`, unless the study has pinned it to a commit with other files.
    """
    asked = Pretrained.on_hub(name)
    if model_names.is_folder(name) or not (pinned := _pinned_commit(asked, results)):
        return name
    newest, bare_name = snapshot(name), name.partition("@")[0]
    if pinned == newest.name:
        return name
    # A push that changes only the model's card must not cost the study's runs.
    files = list(filter(may_be_loaded, model_files_in(newest)))
    commits = (path.read_text().strip() for path in sorted(results.glob(f"{asked.stem}-*.commit")))
    for known in [name, *(f"{bare_name}@{commit}" for commit in commits)]:
        stored = results / Pretrained.on_hub(known).folder / PRETRAINED
        if filecmp.cmpfiles(stored, newest, files, shallow=False)[0] == files:
            return known
    return f"{bare_name}@{newest.name}"


def check_base_is_newest(model_folder: Path) -> None:
    """Refuse an adapter that was merged into a base model that the hub has since replaced."""
    base = read_optional_json(model_folder / BASE_MODEL)
    if base and snapshot(base["name"], with_weights=False).name != base["commit"]:
        raise UserError(
            f"The adapter's base {base['name']} has changed on the hub since this study merged it. "
            f"Name a new --results folder. To keep the old base, set `revision` in "
            f"{ADAPTER_CONFIG} to {base['commit']}."
        )


def _pin(model: Pretrained, results: Path) -> Path:
    """It lies outside the model's folder, so that a deleted model is fetched again unchanged."""
    return results / f"{model.folder}.commit"


def _pinned_commit(model: Pretrained, results: Path) -> str | None:
    return pin.read_text().strip() if (pin := _pin(model, results)).exists() else None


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
            copy_file(source / name, folder / name)
        return
    # peft takes seconds to import.
    from winning_tickets.models.adapters import merge_adapter

    base = base_of_adapter(source)
    try:
        base_files = local_files(base) if base else source
        merge_adapter(source, base_files, folder)
    except UserError as error:
        raise UserError(
            f"The model has a LoRA adapter{f' for {base}' if base else ''}. {error}"
        ) from None
    if base and not model_names.is_folder(base):
        write_json(folder.with_name(BASE_MODEL), {"name": base, "commit": base_files.name})


def local_files(name: str, with_weights: bool = True) -> Path:
    """The folder that a model's name stands for. A hub model is fetched into the hub's cache."""
    if model_names.is_folder(name):
        return Path(name).expanduser()
    if not model_names.may_be_hub_name(model_names.canonical_name(name)):
        raise UserError(model_names.unknown_model(name))
    return snapshot(name, with_weights)


@contextmanager
def plain_model(name: str) -> Iterator[Path]:
    """A folder that `transformers` loads without `peft`, for use outside a study."""
    if not ((folder := local_files(name)) / ADAPTER_CONFIG).exists():
        yield folder
        return
    with TemporaryDirectory() as scratch:
        copy_model(folder, merged := Path(scratch, PRETRAINED))
        yield merged
