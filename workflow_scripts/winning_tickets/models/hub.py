"""The Hugging Face hub, as it really answers: offline, busy, gated or pushed to.

Its library is imported only where it is used, since most starts need no hub.
"""

import logging
import re
import time
from collections.abc import Callable
from pathlib import Path

from winning_tickets.config.model_names import ALIASES, repository_and_revision, unknown_model
from winning_tickets.errors import UserError, first_line
from winning_tickets.files import read_optional_json
from winning_tickets.models.files import (
    ADAPTER_CONFIG,
    CONFIG_FILES,
    is_tensor_file,
    model_files,
    model_files_in,
)

log = logging.getLogger(__name__)

_BUSY = (429, 500, 502, 503, 504)
# In seconds. Together they outlast the five minutes of a rate limit.
_WAITS = (1, 2, 4, 8, 15, 30, 60, 60, 60, 90)
_VOCABULARY = re.compile(r"tokenizer\.json|vocab|\.model$|\.spm$")


def snapshot(name: str, with_weights: bool = True) -> Path:
    """A model's folder in the hub's cache, which is named after its commit.

    The cache alone serves if the hub does not, as with HF_HUB_OFFLINE=1.
    """
    repository, revision = repository_and_revision(name)
    try:
        return _when_not_busy(lambda: _download(repository, revision, with_weights))
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            # A full disk, say, which has a message of its own.
            raise
        if not (folder := cached(repository, revision, with_weights)):
            raise UserError(_refusal(name, error) or _out_of_reach(name, error)) from None
        log.warning(
            "The hub does not serve %s now (%s), so the cached commit %.8s is used",
            *(name, _cause(error), folder.name),
        )
        return folder


def check_on_hub(name: str) -> None:
    """Refuse a model that the hub refuses. Network errors are left to the download job."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    repository, revision = repository_and_revision(name)
    if cached(repository, revision, with_weights=True):
        return
    for file in CONFIG_FILES:
        try:
            get_hf_file_metadata(hf_hub_url(repository, file, revision=revision), timeout=5)
            return
        except Exception as error:
            if not (refusal := _refusal(name, error)):
                return
    raise UserError(f"Config error: models: {refusal}")


def _download(repository: str, revision: str | None, with_weights: bool) -> Path:
    from huggingface_hub import HfApi, hf_hub_download

    listing = HfApi().model_info(repository, revision=revision, timeout=30)
    files = model_files([file.rfilename for file in listing.siblings or []])
    if not (config := next((file for file in CONFIG_FILES if file in files), None)):
        raise UserError(f"{repository} holds no config.json, so transformers cannot load it.")
    for file in files:
        if with_weights or not is_tensor_file(file):
            folder = Path(hf_hub_download(repository, file, revision=listing.sha)).parent
    # Asking by the branch's name makes the cache note its commit, for use offline.
    hf_hub_download(repository, config, revision=revision)
    return folder


def _when_not_busy(download: Callable[[], Path]) -> Path:
    """The library retries only some of its requests, and for too short a time."""
    for seconds in _WAITS:
        try:
            return download()
        except Exception as error:
            if (status := _status(error)) not in _BUSY:
                raise
        log.warning("The hub is busy (HTTP %s). Trying again in %d s", status, seconds)
        time.sleep(seconds)
    return download()


def _status(error: BaseException | None) -> int | None:
    """The HTTP status behind an error, which the library may have wrapped."""
    if error is None:
        return None
    return getattr(getattr(error, "response", None), "status_code", None) or _status(
        error.__cause__
    )


def cached(repository: str, revision: str | None, with_weights: bool) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    # The cache goes by the name that was asked for, such as bert-base-uncased.
    names = [repository, *(name for name, full in ALIASES.items() if full == repository)]
    paths = (try_to_load_from_cache(n, c, revision=revision) for n in names for c in CONFIG_FILES)
    folders = (Path(path).parent for path in paths if isinstance(path, str))
    return next((folder for folder in folders if not with_weights or _is_whole(folder)), None)


def _is_whole(folder: Path) -> bool:
    """transformers caches only the files that it reads, and a download may have been cut short."""
    files = model_files_in(folder)
    weights = set(filter(is_tensor_file, files))
    indices = (read_optional_json(folder / name) for name in files if name.endswith(".index.json"))
    shards = [set(index.get("weight_map", {}).values()) for index in indices]
    has_tokenizer = ADAPTER_CONFIG in files or any(map(_VOCABULARY.search, files))
    return bool(weights and has_tokenizer) and all(
        own <= weights for own in shards if own & weights
    )


def _refusal(name: str, error: Exception) -> str | None:
    """Why the hub will not serve the model, if that is what the error says."""
    from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError

    repository, revision = repository_and_revision(name)
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, GatedRepoError):
        return (
            f"{repository} is gated. Accept its terms on its page of the Hugging Face hub, and log "
            "in with `hf auth login`, or set HF_TOKEN."
        )
    if isinstance(error, RevisionNotFoundError):
        return f"{repository} has no revision {revision}. Name a branch, a tag or a commit."
    if _status(error) not in (401, 403, 404):
        return None
    # A mirror does not say which of the two is missing.
    return (
        f"The hub lacks {repository}, or its revision {revision}."
        if revision
        else unknown_model(name)
    )


def _cause(error: Exception) -> str:
    from huggingface_hub.errors import OfflineModeIsEnabled

    return "HF_HUB_OFFLINE is set" if isinstance(error, OfflineModeIsEnabled) else first_line(error)


def _out_of_reach(name: str, error: Exception) -> str:
    return (
        f"Could not download {name} ({_cause(error)}), and it is not whole in the hub's "
        "cache. Fetch it where the hub can be reached, with the target `downloads` or with "
        "`hf download`, or name a folder."
    )
