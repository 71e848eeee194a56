"""Pairs of texts, against each family's own tokenizer and forward pass."""

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from tests.support.samples import FAMILIES, OTHER_FAMILIES
from winning_tickets.devices.compute import Compute
from winning_tickets.models.classifier import Classifier
from winning_tickets.models.examples import Examples
from winning_tickets.models.loading import initial_model
from winning_tickets.models.tokenizer import Tokenizer
from winning_tickets.training.score_scale import ScoreScale

PAIRS = [("so good", "the film was very bad"), ("a sad day " * 9, "my soup"), ("my train", "great")]
pytestmark = pytest.mark.parametrize("family", [*FAMILIES, *OTHER_FAMILIES])


def logits(model, examples, few_shapes=False):
    compute = Compute(torch.device("cpu"), graphs=few_shapes)
    return Classifier(model, compute).predict(examples, 8, lambda: None)


def test_logits_are_those_of_plain_transformers(family, tiny_model):
    tokenizer, plain = (
        Tokenizer(tiny_model(family), 20),
        AutoTokenizer.from_pretrained(tiny_model(family)),
    )
    model = initial_model(tiny_model(family), 3, 0, tokenizer.vocabulary.pad_id).eval()
    inputs = (plain(*pair, truncation=True, max_length=20, return_tensors="pt") for pair in PAIRS)
    expected = torch.cat([model(**one).logits for one in inputs])
    for few_shapes in (False, True):
        found = logits(model, tokenizer.unlabelled(PAIRS), few_shapes)
        torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)


def test_each_token_finds_its_word_though_the_longer_text_is_cut(family, tiny_model):
    tokenizer = Tokenizer(tiny_model(family), 24)
    found = tokenizer.word_of_token([["so"] * 40, ["my", "day"]])
    words = list(dict.fromkeys(found[found >= 0]))
    assert words == [*range(len(words) - 2), 40, 41]
    assert 3 < len(words) < 24


def test_a_head_takes_in_the_scale_of_the_scores(family, tiny_model, tmp_path):
    tokenizer = Tokenizer(tiny_model(family), 20)
    model = initial_model(tiny_model(family), 1, 0, tokenizer.vocabulary.pad_id).eval()
    tokenizer.unlabelled(PAIRS).save(tmp_path / "examples")
    examples = Examples.load(tmp_path / "examples", tokenizer.vocabulary)
    examples.labels[:] = np.array([1900, 2000, 2100])
    scale, standard = ScoreScale.of(model, examples.labels), logits(model, examples)
    model.load_state_dict(scale.to_store(model.state_dict()))
    torch.testing.assert_close(
        logits(model, examples).double(), scale.scores(standard), atol=1e-2, rtol=0
    )
    scale.standardise_head(model)
    torch.testing.assert_close(logits(model, examples), standard, atol=1e-5, rtol=0)
