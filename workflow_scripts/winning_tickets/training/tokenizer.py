"""Turning a split's texts into token ids."""

import hashlib
import json
import logging
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from transformers import AutoConfig, AutoTokenizer, BatchEncoding

from winning_tickets.errors import UserError
from winning_tickets.training.examples import Examples, Rows, Vocabulary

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

    def limit(self, max_length: int) -> int:
        return min(max_length, self._limit)

    def save(self, folder: Path, max_length: int) -> None:
        """So that plain `transformers` makes the same ids as `encode`."""
        tokenizer = deepcopy(self._tokenizer)
        tokenizer.model_max_length = self.limit(max_length)
        tokenizer.pad_token_id = self.vocabulary.pad_id
        tokenizer.init_kwargs["split_special_tokens"] = True
        tokenizer.save_pretrained(folder)

    def encode(self, table: pd.DataFrame, classes: list[str], max_length: int) -> Examples:
        if max_length > self._limit:
            log.warning("The model takes %d tokens at most, not %d", self._limit, max_length)
        log.info("Tokenizing %d texts", len(table))
        return replace(
            self.unlabelled(table["text"], max_length),
            ids=table["id"].to_numpy(np.int64),
            labels=pd.Index(classes).get_indexer(pd.Index(table["label"])).astype(np.int64),
        )

    def unlabelled(self, texts: Sequence[str] | pd.Series, max_length: int) -> Examples:
        tokens, lengths = [], []
        for start in range(0, len(texts), _CHUNK):
            some = self._tokenize(list(texts[start : start + _CHUNK]), max_length)["input_ids"]
            # A tokenizer without special tokens makes nothing of an empty text.
            some = [text or [self.vocabulary.pad_id] for text in some]
            tokens.append(np.fromiter(chain.from_iterable(some), np.int32))
            lengths.append(np.fromiter(map(len, some), np.int64))
        length = np.concatenate(lengths)
        return Examples(
            ids=np.arange(len(length)),
            labels=np.zeros_like(length),
            starts=length.cumsum() - length,
            lengths=length,
            tokens=np.concatenate(tokens),
            vocabulary=self.vocabulary,
        )

    def by_word(self, words: list[str], max_length: int) -> tuple[list[int], Rows]:
        """The ids of the joined words, and for each its word's place, or -1 if it is special."""
        whole = self._tokenize(" ".join(words), max_length, return_special_tokens_mask=True)
        # Counted word by word, since only some tokenizers give offsets.
        spaced = [words[0], *(f" {word}" for word in words[1:])]
        apart = self._tokenize(spaced, max_length, add_special_tokens=False)["input_ids"]
        ends = np.cumsum([len(ids) for ids in apart])
        is_word = np.array(whole["special_tokens_mask"]) == 0
        places = np.searchsorted(ends[:-1], is_word.cumsum())
        return whole["input_ids"], np.where(is_word, places, -1)

    def _tokenize(self, texts: str | list[str], max_length: int, **more: bool) -> BatchEncoding:
        # "[SEP]" in a text is text.
        options = {"truncation": True, "split_special_tokens": True, **more}
        found: BatchEncoding = self._tokenizer(texts, max_length=self.limit(max_length), **options)
        return found
