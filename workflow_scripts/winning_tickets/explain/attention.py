"""How much attention a model pays to each word of a text."""

import numpy as np
import torch

from winning_tickets.explain.word_game import Floats
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.texts import from_parts
from winning_tickets.trained.predictor import Predictor


@torch.no_grad()
def attention(predictor: Predictor, parts: list[list[str]]) -> Floats:
    """The last layer's attention from the token that the classifier reads, averaged over heads.

    The words' values sum to 1. They are NaN if the model returns no attention weights.
    """
    tokenizer, words = predictor.tokenizer, sum(map(len, parts))
    word_of_token = tokenizer.word_of_token(parts, predictor.max_length)
    examples = tokenizer.unlabelled([from_parts(*map(" ".join, parts))], predictor.max_length)
    inputs = padded_inputs(examples, np.arange(1))
    model = predictor.model
    # Only the eager implementation returns attention weights.
    model.set_attn_implementation("eager")
    sent = {name: torch.from_numpy(array).to(model.device) for name, array in inputs.items()}
    output = model(**sent, output_attentions=True)
    if not getattr(output, "attentions", None):
        return np.full(words, np.nan)
    layer = output.attentions[-1][0].mean(dim=0).double().cpu().numpy()  # (from, to)
    is_word = word_of_token >= 0
    # The class token is first, except in XLNet. A decoder, whose first token attends to no later
    # one, classifies from its last token.
    classifies_from_first = not is_word[0] and layer[0, 1:].any()
    row = layer[0 if classifies_from_first else -1]
    # A word that the tokenizer drops would get 0, which makes a relative entropy infinite.
    shares = np.bincount(word_of_token[is_word], row[is_word], minlength=words) + 1e-12
    return np.asarray(shares / shares.sum(), float)
