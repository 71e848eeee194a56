"""Merging a LoRA adapter into the weights of its base model, with `peft`."""

import re
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import peft

from winning_tickets.errors import UserError, first_line
from winning_tickets.files import check_may_write, copy_file
from winning_tickets.models.files import is_adapter, is_weights, model_files_in
from winning_tickets.models.loading import load_classifier, refuse_unused_encoder_weights

_PREFIX = "base_model.model."
_HEAD = re.compile(r"\b(classifier|score|classification_head|logits_proj)\.(out_proj\.)?weight$")
_WORDS = re.compile(r"\b(word_embeddings|embed_tokens|wte)\.(\w+\.)*weight$")


def merge_adapter(adapter: Path, base: Path, target: Path) -> None:
    """Writes a plain model. The adapter's own config and tokenizer, if any, win over the base's."""
    if (config := peft.PeftConfig.from_pretrained(str(adapter))).is_prompt_learning:
        raise UserError("Its adapter adds a prompt, and cannot be merged. Only LoRA's like can.")
    weights = peft.load_peft_weights(str(adapter), device="cpu")
    has_tokenizer = any(adapter.glob("tokenizer*.json"))
    files = {name: base / name for name in model_files_in(base) if not is_adapter(name)}
    if has_tokenizer:
        files = {n: path for n, path in files.items() if n == "config.json" or is_weights(n)}
    files |= {n: adapter / n for n in model_files_in(adapter) if not is_adapter(n)}

    # transformers would load an adapter that lies beside the weights by itself, and not merge it.
    with TemporaryDirectory() as bare:
        for name, path in files.items():
            Path(bare, name).symlink_to(path.resolve())
        heads = {name: len(w) for name, w in weights.items() if _HEAD.search(name)}
        outputs = heads[max(heads, key=lambda name: "out_proj" in name)] if heads else None
        model, missing, unused = load_classifier(Path(bare), outputs, None)
    refuse_unused_encoder_weights(model, unused)
    # Tokens that were added before the adapter was trained.
    for rows in (len(w) for name, w in weights.items() if _WORDS.search(name)):
        model.resize_token_embeddings(rows, mean_resizing=False)
    try:
        with warnings.catch_warnings(action="ignore"):
            adapted: Any = peft.get_peft_model(model, config)
            # A head that the adapter does not hold stays the base's.
            needed = peft.get_peft_model_state_dict(adapted, save_embedding_layers=False)
            peft.set_peft_model_state_dict(adapted, needed | weights)
            merged = adapted.merge_and_unload(safe_merge=True)
    except (RuntimeError, ValueError, LookupError) as error:
        raise UserError(f"Its adapter does not fit its base model ({first_line(error)}).") from None
    spare = {name for name in weights.keys() - needed if not _WORDS.search(name)}
    if odd := spare | {name for name in needed.keys() - weights if "lora_" in name}:
        raise UserError(
            f"Its adapter does not fit its base model as a classifier: only one has {min(odd)}. "
            "Merge it with peft's `merge_and_unload`, and save that."
        )

    # What neither file has is random, and must not pass for trained.
    random = missing - {name.removeprefix(_PREFIX) for name in weights}
    check_may_write()
    merged.save_pretrained(
        target, state_dict={n: w for n, w in merged.state_dict().items() if n not in random}
    )
    for name, path in files.items():
        if name != "config.json" and not is_weights(name):
            copy_file(path, target / name)
