"""Where a model looks, by word."""

import numpy as np
import torch

from winning_tickets.explain.word_game import Floats
from winning_tickets.trained.predictor import Predictor


@torch.no_grad()
def attention(predictor: Predictor, words: list[str]) -> Floats:
    """Of the token that the head reads, in the last layer, as the mean over heads. It sums to 1.

    All are NaN for a model that gives no attention.
    """
    ids, owners = predictor.tokenizer.by_word(words, predictor.max_length)
    model = predictor.model
    # The fast kernels keep no attention.
    model.set_attn_implementation("eager")
    output = model(torch.tensor([ids], device=model.device), output_attentions=True)
    if not getattr(output, "attentions", None):
        return np.full(len(words), np.nan)
    layer = output.attentions[-1][0].mean(dim=0).double().cpu().numpy()  # (from, to)
    is_word = owners >= 0
    # A class token stands first, unless it is last as in XLNet, or the model is a decoder.
    row = layer[0 if not is_word[0] and layer[0, 1:].any() else -1]
    # A word that the tokenizer drops has none, which no relative entropy could compare.
    shares = np.bincount(owners[is_word], row[is_word], minlength=len(words)) + 1e-12
    return np.asarray(shares / shares.sum(), float)
