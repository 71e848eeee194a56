"""Whether a model would see the texts' emoji."""

import emoji
import pandas as pd

from winning_tickets.config.model_names import SHORT_NAMES, canonical_name, is_folder
from winning_tickets.data.texts import text_columns
from winning_tickets.models.files import base_of_adapter

_SAMPLED_ROWS = 5000


def share_with_unknown_emoji(rows: pd.DataFrame, model: str) -> float:
    sample = rows.sample(min(len(rows), _SAMPLED_ROWS), random_state=0)
    texts = map(" ".join, sample[text_columns(sample)].to_numpy())
    by_row = [set() if text.isascii() else set(emoji.distinct_emoji_list(text)) for text in texts]
    # The step `emoji` leaves these as they are.
    found = {one for own in by_row for one in own if one[0] not in "©®™"}
    unknown = _unknown(found, model) if found else found
    return sum(not unknown.isdisjoint(own) for own in by_row) / len(by_row)


def _unknown(emojis: set[str], model: str) -> set[str]:
    if not is_folder(model) and canonical_name(model) in SHORT_NAMES.values():
        # RoBERTa reads bytes. The others share BERT's vocabulary, which has next to no emoji.
        return set() if canonical_name(model) == SHORT_NAMES["roberta"] else emojis
    # These import transformers, which takes seconds.
    from winning_tickets.models.fetch import local_files
    from winning_tickets.models.tokenizer import Tokenizer

    folder = local_files(model, with_weights=False)
    base = base_of_adapter(folder)
    tokenizer = Tokenizer(local_files(base, with_weights=False) if base else folder, 32)
    return {one for one in emojis if tokenizer.count_unknown(tokenizer.unlabelled([one]))}
