"""How much attention a model pays to each word of a text."""

from typing import Any

import numpy as np
import torch

from winning_tickets.data.texts import from_parts
from winning_tickets.devices.compute import Compute
from winning_tickets.explain.word_game import Floats
from winning_tickets.export.predictor import Predictor
from winning_tickets.models.examples import Examples
from winning_tickets.models.families import family_of
from winning_tickets.models.forward import ForwardPass
from winning_tickets.models.inputs import packed_inputs, padded_inputs


@torch.no_grad()
def attention(predictor: Predictor, parts: list[list[str]]) -> Floats:
    """The last layer's attention from the token that the classifier reads, averaged over heads.

    The words' values sum to 1. They are NaN if the model returns no attention weights.
    """
    tokenizer, words = predictor.tokenizer, sum(map(len, parts))
    word_of_token = tokenizer.word_of_token(parts)
    examples = tokenizer.unlabelled([from_parts(*map(" ".join, parts))])
    is_word = word_of_token >= 0
    row = _attention_row(predictor.model, examples, starts_with_a_word=is_word[0])
    if row is None:
        return np.full(words, np.nan)
    # A word that the tokenizer drops would get 0, which makes a relative entropy infinite.
    shares = np.bincount(word_of_token[is_word], row[is_word], minlength=words) + 1e-12
    return np.asarray(shares / shares.sum(), float)


def _attention_row(model: Any, text: Examples, starts_with_a_word: bool) -> Floats | None:
    send, one_row = Compute(model.device).send, np.arange(1)
    if family_of(model.config):
        # A cut model may have no heads in its last layers, and cannot take the stock path.
        heads = ForwardPass(model).last_attention(send(packed_inputs(text, one_row)))
        return heads.mean(dim=0).double().cpu().numpy() if len(heads) else None
    # Only the eager implementation returns attention weights.
    model.set_attn_implementation("eager")
    output = model(**send(padded_inputs(text, one_row)), output_attentions=True)
    if not getattr(output, "attentions", None):
        return None
    layer = output.attentions[-1][0].mean(dim=0).double().cpu().numpy()  # (from, to)
    # The class token is first, except in XLNet. A decoder, whose first token attends to no later
    # one, classifies from its last token.
    classifies_from_first = not starts_with_a_word and layer[0, 1:].any()
    return np.asarray(layer[0 if classifies_from_first else -1])
