"""Turning a split's texts into token ids."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from inspect import signature
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from transformers import AutoConfig, AutoTokenizer, BatchEncoding

from winning_tickets.data.texts import Text, from_parts, in_chunks, parts_of, texts_of
from winning_tickets.errors import UserError
from winning_tickets.internals import transformers_api
from winning_tickets.models.examples import Examples, Rows, Vocabulary
from winning_tickets.tasks import Task

log = logging.getLogger(__name__)

_ROWS_AT_ONCE = 50_000
_OFFLINE = {"local_files_only": True, "trust_remote_code": False}
# More tokens than the longest text that is read can have.
NO_LIMIT = 10**7
LONGEST_PROBE = 1024


class Tokenizer:
    """For a model that is fine-tuned here. A literal "[SEP]" in a text is ordinary text to it."""

    def __init__(self, folder: Path, max_length: int) -> None:
        self._tokenizer = tokenizer = AutoTokenizer.from_pretrained(folder, **_OFFLINE)
        self._folder, self._config = folder, AutoConfig.from_pretrained(folder, **_OFFLINE)
        vocab = tokenizer.get_vocab()
        # Without its files, transformers builds a tokenizer that finds every word unknown.
        if vocab.keys() <= set(tokenizer.all_special_tokens):
            raise UserError("It has no tokenizer. Add one with `tokenizer.save_pretrained`.")
        if (merges := transformers_api.merge_rules(tokenizer)) and max(map(len, merges)) < 2:
            raise UserError(
                "Its file of merges has lost a column in saving, so every word would be spelt out. "
                "Put the original model's bpe.codes in its place, or export the run again."
            )
        self.truncation_side: str = tokenizer.truncation_side
        self.vocabulary = Vocabulary(
            digest=hashlib.sha256(json.dumps(vocab, sort_keys=True).encode()).hexdigest(),
            pad_id=self._pad_id(),
            # Whatever the tokenizer says, padding on the left would move a text's positions.
            # Only XLNet needs it, since it reads a batch's last column.
            pad_left=getattr(self._config, "summary_type", None) == "last",
        )
        # Special tokens that the tokenizer never puts into a text need no embedding.
        unused = set(tokenizer.all_special_ids) - {self.vocabulary.pad_id, tokenizer.unk_token_id}
        self.ids_needed = 1 + max({*(set(vocab.values()) - unused), *tokenizer("")["input_ids"]})
        self.limit = min(max_length, self._longest_input())

    @property
    def splits_special_tokens(self) -> bool:
        return True

    @cached_property
    def tokens_to_break(self) -> list[str]:
        """SentencePiece matches these in a text even with `split_special_tokens`."""
        tokenizer, options = self._tokenizer, {"add_special_tokens": False}
        return [
            token
            for token in tokenizer.all_special_tokens
            if len(token) > 1
            and token != tokenizer.unk_token
            and tokenizer.convert_tokens_to_ids(token)
            in tokenizer(token, split_special_tokens=True, **options).input_ids
        ]

    def _longest_input(self) -> int:
        limit: int = self._tokenizer.model_max_length
        positions = getattr(self._config, "max_position_embeddings", 0)
        # RoBERTa and its relatives spend two positions on padding.
        return positions - 2 if 0 < positions < limit else limit

    def _pad_id(self) -> int:
        """A decoder takes the last token that is not its config's pad id for the end of a text."""
        tokenizer, of_model = self._tokenizer, getattr(self._config, "pad_token_id", None)
        known = [tokenizer.pad_token_id, tokenizer.eos_token_id, tokenizer.unk_token_id]
        if of_model is None:
            known.sort(key=tokenizer("a").input_ids[-1:].__contains__)
        elif of_model != known[0] and 0 <= of_model < len(tokenizer):
            is_decoder = transformers_api.reads_last_token(
                transformers_api.weightless_classifier(self._config)
            )
            known.insert(0 if is_decoder else 1, of_model)
        if (pad_id := next((id_ for id_ in known if id_ is not None), None)) is None:
            raise UserError("Its tokenizer has no token to pad with. Set its `pad_token`.")
        return int(pad_id)

    def save(self, folder: Path) -> None:
        """Saves the tokenizer, and checks that plain `transformers` then makes the same ids."""
        tokenizer = deepcopy(self._tokenizer)
        if self.limit < NO_LIMIT:
            tokenizer.model_max_length = self.limit
        tokenizer.pad_token_id = self.vocabulary.pad_id
        transformers_api.set_for_saving(
            tokenizer,
            split_special_tokens=self.splits_special_tokens,
            padding_side="left" if self.vocabulary.pad_left else "right",
            truncation_side=self.truncation_side,
            model_input_names=self._inputs_of_model(),
        )
        tokenizer.save_pretrained(folder)
        transformers_api.spell_for_version_4(folder)
        # BERTweet's tokenizer writes its merges in a form that it cannot read.
        for name in set(tokenizer.vocab_files_names.values()) - {"tokenizer.json"}:
            if (self._folder / name).exists() and (folder / name).exists():
                shutil.copyfile(self._folder / name, folder / name)

        saved, texts = AutoTokenizer.from_pretrained(folder, **_OFFLINE), self.probe_texts()
        if saved(texts, truncation=True).input_ids != self._tokenize(texts, self.limit).input_ids:
            raise UserError(
                "Its tokenizer makes other ids once it is saved and loaded again, so an export "
                "would be wrong. Choose another model, or give it a tokenizer.json."
            )

    def _inputs_of_model(self) -> list[str]:
        """DistilBERT has BERT's tokenizer, whose `token_type_ids` crash it in transformers 4."""
        taken = signature(transformers_api.weightless_classifier(self._config).forward).parameters
        names = self._tokenizer.model_input_names
        return [name for name in names if name != "token_type_ids" or name in taken]

    def probe_texts(self) -> list[str]:
        """Texts that test the vocabulary, case, other scripts, special tokens and truncation."""
        special = self._tokenizer.all_special_ids
        ids = [i for i in np.linspace(0, self.ids_needed - 1, 60, dtype=int) if i not in special]
        embedded = [i for i in special if i < getattr(self._config, "vocab_size", NO_LIMIT)]
        texts = [
            *(str(self._tokenizer.decode(ids[start::3])) for start in range(3)),
            "Not BAD, café: 42 \N{GRINNING FACE} 很好 @USER",
            "so good " * min(self.limit, LONGEST_PROBE),
            " ".join(["a", *self._tokenizer.convert_ids_to_tokens(embedded[:10]), "day"]),
        ]
        return list(map(self._break_special_tokens, texts))

    def encode(self, table: pd.DataFrame, task: Task) -> Examples:
        log.info("Tokenizing %d texts", len(table))
        examples = self.unlabelled(_texts_in(table))
        if "group" in table:
            # A row without a group is one of its own.
            first = table.groupby("group")["id"].transform("min").fillna(table["id"])
            examples = replace(examples, groups=first.to_numpy(np.int64))
        has_labels = table["label"].notna().all()
        labels = task.encode(table["label"]) if has_labels else np.empty((len(table), 0))
        return replace(examples, ids=table["id"].to_numpy(np.int64), labels=labels)

    def unlabelled(self, texts: Iterable[Text]) -> Examples:
        tokens, segments, lengths = [], [], []
        for chunk in in_chunks(texts, _ROWS_AT_ONCE):
            encoding = self._tokenize(chunk, self.limit)
            # A tokenizer that adds no special tokens gives no ids at all for an empty text.
            ids = [own or [self.vocabulary.pad_id] for own in encoding["input_ids"]]
            tokens.append(np.fromiter(chain.from_iterable(ids), np.int32))
            lengths.append(np.fromiter(map(len, ids), np.int64))
            if self._needs_segments(chunk[0]) and "token_type_ids" in encoding:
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

    def _needs_segments(self, text: Text) -> bool:
        return not isinstance(text, str)

    def count_truncated(self, table: pd.DataFrame, examples: Examples) -> int:
        """How many of the table's texts were truncated when `examples` was made from them."""
        limit = self.limit
        full = in_chunks(_texts_in(table[examples.lengths == limit]), _ROWS_AT_ONCE)
        return sum(len(ids) > limit for c in full for ids in self._tokenize(c, limit + 1).input_ids)

    def count_unknown(self, examples: Examples) -> int:
        # GPT-2 can encode any text. Its unknown token appears only as the padding of an empty one.
        unknown = self._tokenizer.unk_token_id
        return 0 if unknown == self.vocabulary.pad_id else int((examples.tokens == unknown).sum())

    def word_of_token(self, words: Sequence[list[str]]) -> Rows:
        """For each token, the index of its word, or -1 for a special token.

        `words` has the words of a text, or of both texts of a pair, whose indices run on.
        """
        limit, text = self.limit, from_parts(*map(" ".join, words))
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
        if self.tokens_to_break:
            sides = [list(map(self._break_special_tokens, side)) for side in sides]
        options = {"truncation": True, "split_special_tokens": self.splits_special_tokens, **more}
        encoding: BatchEncoding = self._tokenizer(*sides, max_length=limit, **options)
        return encoding

    def _break_special_tokens(self, text: str) -> str:
        for token in self.tokens_to_break:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text


class OwnTokenizer(Tokenizer):
    """For a model that was fine-tuned elsewhere, and reads texts as in plain `transformers`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, NO_LIMIT)
        self.tokens_to_break = []
        # It may have tokens without an embedding, as long as no text holds them.
        self.ids_needed = min(self.ids_needed, getattr(self._config, "vocab_size", NO_LIMIT))

    @property
    def splits_special_tokens(self) -> bool:
        return bool(self._tokenizer.split_special_tokens)

    @property
    def has_markers(self) -> bool:
        """Whether it has special tokens of its user's, such as <e1>."""
        return bool(self._tokenizer.extra_special_tokens)

    def _longest_input(self) -> int:
        positions = transformers_api.usable_positions(
            transformers_api.weightless_classifier(self._config)
        )
        return int(min(self._tokenizer.model_max_length, positions or NO_LIMIT))

    def _needs_segments(self, text: Text) -> bool:
        return True


def tokenizer_for(folder: Path, max_length: int | None) -> Tokenizer:
    """`max_length` is that of the artifact `Tokens`."""
    return OwnTokenizer(folder) if max_length is None else Tokenizer(folder, max_length)


def _texts_in(table: pd.DataFrame) -> Iterator[Text]:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        yield from texts_of(table[start : start + _ROWS_AT_ONCE])
