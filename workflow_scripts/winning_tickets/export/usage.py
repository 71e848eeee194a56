"""The lines of a model card that run an exported model on raw text, as `predict` does."""

import inspect
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from transformers import AutoConfig, AutoTokenizer

from winning_tickets.cleaning import faces, light
from winning_tickets.cleaning.cleanings import text_steps
from winning_tickets.export.formats import CardLines
from winning_tickets.export.trained_model import TrainedModel
from winning_tickets.export.verifying import tokenized
from winning_tickets.files.templates import template
from winning_tickets.models.families import family_of
from winning_tickets.models.tokenizer import NO_LIMIT

# The steps whose own source stands in the card, with the library that each needs. So none may use
# another name of its module than a library's.
_PORTABLE_STEPS = {
    "entities": (light.entities, "ftfy"),
    "encoding": (light.encoding, "ftfy"),
    "urls": (light.urls, None),
    "users": (light.users, None),
    "whitespace": (light.whitespace, None),
    "bertweet_tags": (light.bertweet_tags, None),
    "emoji": (faces.name_emoji, "emoji"),
}
# Exports of the families that have a record are tested in these, from envs/requirements-oldest.txt.
OLDEST_VERSIONS = {"onnxruntime": "1.17.0", "tokenizers": "0.20.0", "transformers": "4.45.0"}


def usage(trained: TrainedModel, folder: Path, lines: CardLines, has_one_logit: bool) -> str:
    is_light = _needs_no_transformers(folder, lines)
    libraries = [*lines.libraries, "tokenizers" if is_light else "transformers"]
    steps = text_steps(trained.cleaning_steps)
    is_portable = set(steps) <= _PORTABLE_STEPS.keys()
    portable = [_PORTABLE_STEPS[step] for step in steps] if is_portable else []
    libraries += [library for _, library in portable if library]
    libraries += [] if is_portable else ["winning-tickets"]

    is_tested = family_of(AutoConfig.from_pretrained(folder)) is not None
    oldest = {name: old if is_tested else version(name) for name, old in OLDEST_VERSIONS.items()}
    needed = [f"{name}>={oldest[name]}" if name in oldest else name for name in libraries]

    # A backtick in a class's name could end the block of code.
    page = template(__package__, "usage.md", python=lambda value: repr(value).replace("`", "\\x60"))
    return page.render(
        trained=trained,
        tokenizer=trained.tokenizer(),
        has_one_logit=has_one_logit,
        lines=lines,
        is_light=is_light,
        libraries=list(dict.fromkeys(needed)),
        inputs=list(tokenized(folder, ["a"])),
        is_portable=is_portable,
        steps=[step.__name__ for step, _ in portable],
        sources=[inspect.getsource(step).strip() for step in dict.fromkeys(s for s, _ in portable)],
    )


def tokenizing_as_on_the_card(folder: Path, lines: CardLines) -> Callable[..., object]:
    """It takes a text, or the two of a pair."""
    tokenizer: Any = AutoTokenizer.from_pretrained(folder, local_files_only=True)
    if not _needs_no_transformers(folder, lines):
        return partial(tokenizer, truncation=True, return_tensors=lines.tensors)
    plain = tokenizer.backend_tokenizer
    plain.enable_truncation(min(tokenizer.model_max_length, NO_LIMIT))
    plain.no_padding()
    return lambda *text: np.array([plain.encode(*text).ids], np.int64)


def _needs_no_transformers(folder: Path, lines: CardLines) -> bool:
    # BERTweet's tokenizer, for one, has no tokenizer.json.
    return lines.tensors == "np" and (folder / "tokenizer.json").exists()
