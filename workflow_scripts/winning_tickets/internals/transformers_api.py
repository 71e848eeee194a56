"""What we read of transformers' tokenizers and models beyond their documented attributes."""

from typing import Any


def merge_rules(tokenizer: Any) -> list[tuple[str, ...]]:
    """The byte-pair merges of a tokenizer that is written in Python, such as BERTweet's."""
    return list(getattr(tokenizer, "bpe_ranks", None) or ())


def always_split_special_tokens(tokenizer: Any) -> None:
    """Setting the attribute alone would not reach the saved tokenizer_config.json."""
    tokenizer.split_special_tokens = tokenizer.init_kwargs["split_special_tokens"] = True


def reads_last_token(model: Any) -> bool:
    """Decoders and XLNet classify a text by its last token, and other encoders by its first."""
    config = model.config
    # transformers calls the head of a decoder-only classifier `score`.
    return (
        getattr(config, "is_encoder_decoder", False)
        or getattr(config, "summary_type", None) == "last"
        or hasattr(model, "score")
    )
