"""The Hugging Face hub, as it really answers: offline, busy, gated or pushed to.

Its library is imported only where it is used, since most starts need no hub.
"""

import logging
from pathlib import Path
from urllib.parse import quote

from winning_tickets.errors import UserError, first_line
from winning_tickets.files import Json
from winning_tickets.settings.model_names import (
    ADAPTER_CONFIG,
    is_tensor_file,
    model_files,
    model_files_in,
    repository_and_revision,
    unknown_model,
)

log = logging.getLogger(__name__)

_CONFIGS = ("config.json", ADAPTER_CONFIG)
_BUSY = (429, 500, 502, 503, 504)
# With waits that double up to a minute, this outlasts the five minutes of a rate limit.
_TRIES, _LONGEST_WAIT = 10, 60


def snapshot(name: str, with_weights: bool = True) -> Path:
    """A model's folder in the hub's cache, which is named after its commit.

    The cache alone serves if the hub does not, as with HF_HUB_OFFLINE=1.
    """
    repository, revision = repository_and_revision(name)
    try:
        return _download(repository, revision, with_weights)
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            # A full disk, say, which has a message of its own.
            raise
        if not (cached := _cached(repository, revision, with_weights)):
            raise UserError(_refusal(name, error) or _out_of_reach(name, error)) from None
        log.warning(
            "The hub does not serve %s now (%s), so the cached commit %.8s is used",
            *(name, first_line(error), cached.name),
        )
        return cached


def check_on_hub(name: str) -> None:
    """Refuse a model that the hub refuses. Network errors are left to the download job."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    repository, revision = repository_and_revision(name)
    if _cached(repository, revision, with_weights=True):
        return
    for file in _CONFIGS:
        try:
            get_hf_file_metadata(hf_hub_url(repository, file, revision=revision), timeout=5)
            return
        except Exception as error:
            if not (refusal := _refusal(name, error)):
                return
    raise UserError(f"Config error: models: {refusal}")


def _download(repository: str, revision: str | None, with_weights: bool) -> Path:
    from huggingface_hub import hf_hub_download

    listing = _listing(repository, revision)
    files = model_files([file["rfilename"] for file in listing.get("siblings", [])])
    if not (config := next((file for file in _CONFIGS if file in files), None)):
        raise UserError(f"{repository} holds no config.json, so transformers cannot load it.")
    for file in files:
        if with_weights or not is_tensor_file(file):
            folder = Path(hf_hub_download(repository, file, revision=listing["sha"])).parent
    # Asking by the branch's name makes the cache note its commit, for use offline.
    hf_hub_download(repository, config, revision=revision)
    return folder


def _listing(repository: str, revision: str | None) -> Json:
    """The commit and its files. The library's `model_info` would give up at the first 429."""
    from huggingface_hub import constants, utils

    url = f"{constants.ENDPOINT}/api/models/{repository}"
    response = utils.http_backoff(
        "GET",
        f"{url}/revision/{quote(revision, safe='')}" if revision else url,
        headers=utils.build_hf_headers(),
        follow_redirects=True,
        timeout=30,
        max_retries=_TRIES,
        max_wait_time=_LONGEST_WAIT,
        retry_on_status_codes=_BUSY,
        retry_on_exceptions=(),
    )
    utils.hf_raise_for_status(response)
    listing: Json = response.json()
    return listing


def _cached(repository: str, revision: str | None, with_weights: bool) -> Path | None:
    """transformers caches only the files that it reads, and those are enough."""
    from huggingface_hub import try_to_load_from_cache

    for config in _CONFIGS:
        if isinstance(path := try_to_load_from_cache(repository, config, revision=revision), str):
            folder = Path(path).parent
            if not with_weights or any(map(is_tensor_file, model_files_in(folder))):
                return folder
    return None


def _refusal(name: str, error: Exception) -> str | None:
    """Why the hub will not serve the model, if that is what the error says."""
    from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, RevisionNotFoundError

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
    if not (isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404)):
        return None
    # A mirror does not say which of the two is missing.
    return (
        f"The hub lacks {repository}, or its revision {revision}."
        if revision
        else unknown_model(name)
    )


def _out_of_reach(name: str, error: Exception) -> str:
    return (
        f"Could not download {name} ({first_line(error)}), and it is not in the hub's cache. Fetch "
        "it where the hub can be reached, with the target `downloads` or with `hf download`, or "
        "name a folder."
    )
