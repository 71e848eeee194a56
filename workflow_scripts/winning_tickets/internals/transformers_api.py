"""What we read of transformers' tokenizers and models beyond their documented attributes."""

import json
import re
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification


def merge_rules(tokenizer: Any) -> list[tuple[str, ...]]:
    """The byte-pair merges of a tokenizer that is written in Python, such as BERTweet's."""
    return list(getattr(tokenizer, "bpe_ranks", None) or ())


def set_for_saving(tokenizer: Any, **settings: object) -> None:
    """Setting an attribute alone would not reach the saved tokenizer_config.json."""
    for name, value in settings.items():
        setattr(tokenizer, name, value)
    tokenizer.init_kwargs |= settings


def spell_for_version_4(folder: Path) -> None:
    """Rename what transformers 4 cannot read in a saved tokenizer. Version 5 knows both names."""
    path = folder / "tokenizer_config.json"
    config = json.loads(path.read_bytes())
    if isinstance(config.get("extra_special_tokens"), list):
        config["additional_special_tokens"] = config.pop("extra_special_tokens")
    if config.get("tokenizer_class") == "TokenizersBackend":
        config["tokenizer_class"] = "PreTrainedTokenizerFast"
    path.write_text(json.dumps(config, indent=2, ensure_ascii=False), encoding="utf-8")


def weightless_classifier(config: Any) -> Any:
    """The modules of a model, without memory for their weights."""
    config = deepcopy(config)
    config.output_attentions = False
    with torch.device("meta"):
        return AutoModelForSequenceClassification.from_config(
            config, trust_remote_code=False, attn_implementation=None
        )


def usable_positions(model: Any) -> int | None:
    """The most tokens that a table of positions allows. Relative and rotary ones allow any."""
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.Embedding) and re.search(r"position\w*$|\bwpe$", name):
            # RoBERTa counts from just after its pad id. BART's table has two spare rows.
            first = 0 if module.padding_idx is None else module.padding_idx + 1
            rows = module.num_embeddings - first
            return int(min(rows, getattr(model.config, "max_position_embeddings", rows)))
    return None


def reads_last_token(model: Any) -> bool:
    """Decoders and XLNet classify a text by its last token, and other encoders by its first."""
    config = model.config
    # transformers calls the head of a decoder-only classifier `score`.
    return (
        getattr(config, "is_encoder_decoder", False)
        or getattr(config, "summary_type", None) == "last"
        or hasattr(model, "score")
    )
