"""Turning a split's texts into token ids."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from transformers import AutoConfig, AutoTokenizer, BatchEncoding

from winning_tickets.errors import UserError
from winning_tickets.internals.transformers_api import always_split_special_tokens, merge_rules
from winning_tickets.models.examples import Examples, Rows, Vocabulary
from winning_tickets.tasks import Task
from winning_tickets.texts import Text, from_parts, parts_of, texts_of

log = logging.getLogger(__name__)

_CHUNK = 50_000
_OFFLINE = {"local_files_only": True, "trust_remote_code": False}


class Tokenizer:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = tokenizer = AutoTokenizer.from_pretrained(folder, **_OFFLINE)
        vocab = tokenizer.get_vocab()
        # Without its files, transformers builds a tokenizer that finds every word unknown.
        if vocab.keys() <= set(tokenizer.all_special_tokens):
            raise UserError("It has no tokenizer. Add one with `tokenizer.save_pretrained`.")
        if (merges := merge_rules(tokenizer)) and max(map(len, merges)) < 2:
            raise UserError(
                "Its file of merges has lost a column in saving, so every word would be spelt out. "
                "Put the original model's bpe.codes in its place, or export the run again."
            )
        self._folder = folder
        self.truncation_side: str = tokenizer.truncation_side
        pad_id = tokenizer.pad_token_id
        self.vocabulary = Vocabulary(
            digest=hashlib.sha256(json.dumps(vocab, sort_keys=True).encode()).hexdigest(),
            pad_id=tokenizer.eos_token_id if pad_id is None else pad_id,
            pad_left=tokenizer.padding_side == "left",
        )
        if self.vocabulary.pad_id is None:
            raise UserError("Its tokenizer has no token to pad with. Set its `pad_token`.")
        # Special tokens that the tokenizer never puts into a text need no embedding.
        unused = set(tokenizer.all_special_ids) - {self.vocabulary.pad_id, tokenizer.unk_token_id}
        self.ids_needed = 1 + max({*(set(vocab.values()) - unused), *tokenizer("")["input_ids"]})
        # SentencePiece matches these special tokens in a text even with `split_special_tokens`.
        self._always_special = [
            token
            for token in tokenizer.all_special_tokens
            if len(token) > 1
            and vocab.get(token) in self._plain_ids(token)
            and token != tokenizer.unk_token
        ]
        self._limit: int = tokenizer.model_max_length
        config = AutoConfig.from_pretrained(folder, **_OFFLINE)
        if 0 < (positions := getattr(config, "max_position_embeddings", 0)) < self._limit:
            # RoBERTa and its relatives spend two positions on padding.
            self._limit = positions - 2

    def limit(self, max_length: int) -> int:
        return min(max_length, self._limit)

    def save(self, folder: Path, max_length: int) -> None:
        """Saves the tokenizer, and checks that plain `transformers` then makes the same ids."""
        tokenizer = deepcopy(self._tokenizer)
        tokenizer.model_max_length = self.limit(max_length)
        tokenizer.pad_token_id = self.vocabulary.pad_id
        always_split_special_tokens(tokenizer)
        tokenizer.save_pretrained(folder)
        # BERTweet's tokenizer writes its merges in a form that it cannot read.
        for name in set(tokenizer.vocab_files_names.values()) - {"tokenizer.json"}:
            if (self._folder / name).exists() and (folder / name).exists():
                shutil.copyfile(self._folder / name, folder / name)

        saved = AutoTokenizer.from_pretrained(folder, **_OFFLINE)
        texts = self.probe_texts(max_length)
        if (
            saved(texts, truncation=True).input_ids
            != self._tokenize(texts, self.limit(max_length)).input_ids
        ):
            raise UserError(
                "Its tokenizer makes other ids once it is saved and loaded again, so an export "
                "would be wrong. Choose another model, or give it a tokenizer.json."
            )

    def probe_texts(self, max_length: int) -> list[str]:
        """Texts that test the vocabulary, case, other scripts, special tokens and truncation."""
        special = set(self._tokenizer.all_special_ids)
        ids = [i for i in np.linspace(0, self.ids_needed - 1, 60, dtype=int) if i not in special]
        texts = [str(self._tokenizer.decode(ids[start::3])) for start in range(3)]
        texts += [
            "Not BAD, café: 42 \N{GRINNING FACE} 很好 @USER",
            "so good " * self.limit(max_length),
        ]
        texts += [" ".join(["a", *self._tokenizer.all_special_tokens[:5], "day"])]
        return list(map(self._break_special_tokens, texts))

    def encode(self, table: pd.DataFrame, task: Task, max_length: int) -> Examples:
        if max_length > self._limit:
            log.warning("The model takes %d tokens at most, not %d", self._limit, max_length)
        log.info("Tokenizing %d texts", len(table))
        examples = self._examples(map(texts_of, _chunks(table)), max_length)
        if "group" in table:
            # A row without a group is one of its own.
            first = table.groupby("group")["id"].transform("min").fillna(table["id"])
            examples = replace(examples, groups=first.to_numpy(np.int64))
        return replace(
            examples, ids=table["id"].to_numpy(np.int64), labels=task.encode(table["label"])
        )

    def unlabelled(self, texts: Sequence[Text], max_length: int) -> Examples:
        starts = range(0, len(texts), _CHUNK)
        return self._examples((texts[start : start + _CHUNK] for start in starts), max_length)

    def _examples(self, chunks: Iterable[Sequence[Text]], max_length: int) -> Examples:
        tokens, segments, lengths = [], [], []
        for chunk in chunks:
            encoding = self._tokenize(chunk, self.limit(max_length))
            # A tokenizer that adds no special tokens gives no ids at all for an empty text.
            ids = [own or [self.vocabulary.pad_id] for own in encoding["input_ids"]]
            tokens.append(np.fromiter(chain.from_iterable(ids), np.int32))
            lengths.append(np.fromiter(map(len, ids), np.int64))
            if not isinstance(chunk[0], str) and "token_type_ids" in encoding:
                types = (own or [0] for own in encoding["token_type_ids"])
                segments.append(np.fromiter(chain.from_iterable(types), np.int8))
        length = np.concatenate(lengths)
        return Examples(
            ids=np.arange(len(length)),
            labels=np.zeros_like(length),
            starts=length.cumsum() - length,
            lengths=length,
            tokens=np.concatenate(tokens),
            vocabulary=self.vocabulary,
            segments=np.concatenate(segments) if segments else None,
        )

    def count_truncated(self, table: pd.DataFrame, examples: Examples, max_length: int) -> int:
        """How many of the table's texts were truncated when `examples` was made from them."""
        limit = self.limit(max_length)
        full = map(texts_of, _chunks(table[examples.lengths == limit]))
        return sum(len(ids) > limit for c in full for ids in self._tokenize(c, limit + 1).input_ids)

    def count_unknown(self, examples: Examples) -> int:
        # GPT-2 can encode any text. Its unknown token appears only as the padding of an empty one.
        unknown = self._tokenizer.unk_token_id
        return 0 if unknown == self.vocabulary.pad_id else int((examples.tokens == unknown).sum())

    def word_of_token(self, words: Sequence[list[str]], max_length: int) -> Rows:
        """For each token, the index of its word, or -1 for a special token.

        `words` has the words of a text, or of both texts of a pair, whose indices run on.
        """
        limit, text = self.limit(max_length), from_parts(*map(" ".join, words))
        whole = self._tokenize([text], limit, return_special_tokens_mask=True)
        is_word = np.array(whole["special_tokens_mask"][0]) == 0
        if self._tokenizer.is_fast:
            in_second = np.array(whole.sequence_ids(0)) == 1
        else:
            leading = self._tokenizer("a", return_special_tokens_mask=True).special_tokens_mask
            in_second = (~is_word).cumsum() > leading.index(0)
        found, first_word = np.full(len(is_word), -1), 0
        for own, tokens in zip(words, (is_word & ~in_second, is_word & in_second), strict=False):
            if own:
                # Each word's tokens are counted alone, since only some tokenizers give offsets.
                spaced = [own[0], *(f" {word}" for word in own[1:])]
                ids = self._tokenize(spaced, limit, add_special_tokens=False)["input_ids"]
                ends = np.cumsum(list(map(len, ids)))[:-1]
                found[tokens] = first_word + np.searchsorted(ends, np.arange(tokens.sum()) + 1)
            first_word += len(own)
        return found

    def _tokenize(self, texts: Sequence[Text], limit: int, **more: bool) -> BatchEncoding:
        """Of a pair that is too long, the longer text is cut first."""
        sides = [list(side) for side in zip(*map(parts_of, texts), strict=True)]
        if self._always_special:
            sides = [list(map(self._break_special_tokens, side)) for side in sides]
        # A literal "[SEP]" in a text is ordinary text, not a special token.
        options = {"truncation": True, "split_special_tokens": True, **more}
        encoding: BatchEncoding = self._tokenizer(*sides, max_length=limit, **options)
        return encoding

    def _break_special_tokens(self, text: str) -> str:
        for token in self._always_special:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

    def _plain_ids(self, text: str) -> list[int]:
        encoding = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)
        return list(encoding.input_ids)


def _chunks(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (table[start : start + _CHUNK] for start in range(0, len(table), _CHUNK))
