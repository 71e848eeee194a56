"""Turning a split's texts into token ids."""

import hashlib
import json
import logging
from copy import deepcopy
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from transformers import AutoConfig, AutoTokenizer

from winning_tickets.errors import UserError
from winning_tickets.training.examples import Examples, Vocabulary

log = logging.getLogger(__name__)

_CHUNK = 50_000


class Tokenizer:
    def __init__(self, folder: Path) -> None:
        offline = {"local_files_only": True, "trust_remote_code": False}
        self._tokenizer = tokenizer = AutoTokenizer.from_pretrained(folder, **offline)
        words = tokenizer.get_vocab()
        # Without its files, transformers builds a tokenizer that finds every word unknown.
        if words.keys() <= set(tokenizer.all_special_tokens):
            raise UserError("It has no tokenizer. Add one with `tokenizer.save_pretrained`.")
        pad_id = tokenizer.pad_token_id
        self.vocabulary = Vocabulary(
            digest=hashlib.sha256(json.dumps(words, sort_keys=True).encode()).hexdigest(),
            pad_id=tokenizer.eos_token_id if pad_id is None else pad_id,
            pad_left=tokenizer.padding_side == "left",
        )
        self._limit: int = tokenizer.model_max_length
        config = AutoConfig.from_pretrained(folder, **offline)
        if 0 < (positions := getattr(config, "max_position_embeddings", 0)) < self._limit:
            # RoBERTa and its relatives spend two positions on padding.
            self._limit = positions - 2

    def save(self, folder: Path, max_length: int) -> None:
        """So that plain `transformers` makes the same ids as `encode`."""
        tokenizer = deepcopy(self._tokenizer)
        tokenizer.model_max_length = min(max_length, self._limit)
        tokenizer.pad_token_id = self.vocabulary.pad_id
        tokenizer.init_kwargs["split_special_tokens"] = True
        tokenizer.save_pretrained(folder)

    def encode(self, table: pd.DataFrame, classes: list[str], max_length: int) -> Examples:
        if max_length > self._limit:
            log.warning("The model takes %d tokens at most, not %d", self._limit, max_length)
        tokens, lengths = [], []
        for start in range(0, len(table), _CHUNK):
            texts = self._tokenizer(
                table["text"].iloc[start : start + _CHUNK].tolist(),
                truncation=True,
                max_length=min(max_length, self._limit),
                # "[SEP]" in a text is text.
                split_special_tokens=True,
            )["input_ids"]
            # A tokenizer without special tokens makes nothing of an empty text.
            texts = [text or [self.vocabulary.pad_id] for text in texts]
            tokens.append(np.fromiter(chain.from_iterable(texts), np.int32))
            lengths.append(np.fromiter(map(len, texts), np.int64))
            log.info("Tokenized %d of %d texts", start + len(texts), len(table))
        length = np.concatenate(lengths)
        return Examples(
            ids=table["id"].to_numpy(np.int64),
            labels=pd.Index(classes).get_indexer(pd.Index(table["label"])).astype(np.int64),
            starts=length.cumsum() - length,
            lengths=length,
            tokens=np.concatenate(tokens),
            vocabulary=self.vocabulary,
        )
