import json
import shutil

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

from tests.support.samples import save_tiny_model
from winning_tickets.errors import UserError
from winning_tickets.models.examples import Examples
from winning_tickets.models.loading import initial_model
from winning_tickets.models.tokenizer import Tokenizer


def test_the_encoder_is_the_pretrained_one_and_the_seed_draws_even_a_head_that_came_with_it(
    tmp_path,
):
    folder = save_tiny_model("bert", tmp_path, AutoModelForSequenceClassification)
    stored = load_file(folder / "model.safetensors")
    first, again, other = (initial_model(folder, 2, seed, 0).state_dict() for seed in (1, 1, 2))
    torch.testing.assert_close(first, again, rtol=0, atol=0)
    for unlike in (stored, other):
        assert {n for n in stored if not torch.equal(first[n], unlike[n])} == {"classifier.weight"}


def test_a_model_whose_layers_would_be_random_is_refused(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model("bert"), tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    with pytest.raises(UserError, match="would be random"):
        initial_model(folder, 2, 1, 0)


@pytest.mark.parametrize(("family", "more"), [("mra", {}), ("yoso", {"use_expectation": False})])
def test_a_model_that_needs_a_kernel_from_the_hub_is_refused(family, more, tmp_path):
    size = {"hidden_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1, "vocab_size": 9}
    AutoModel.from_config(AutoConfig.for_model(family, **size, **more)).save_pretrained(tmp_path)
    with pytest.raises(UserError, match="needs a CUDA kernel"):
        initial_model(tmp_path, 2, 1, 0)


def test_a_model_without_its_tokenizer_is_refused(tiny_model, tmp_path):
    shutil.copy(tiny_model("bert") / "config.json", tmp_path)
    with pytest.raises(UserError, match="no tokenizer"):
        Tokenizer(tmp_path, 16)


def test_a_model_refuses_another_tokenizer_s_ids(tiny_model, encode, tmp_path):
    encode([("a good day", "positive")], "bert").save(tmp_path / "tokens")
    assert (
        len(Examples.load(tmp_path / "tokens", Tokenizer(tiny_model("bert"), 16).vocabulary)) == 1
    )
    with pytest.raises(UserError, match="another tokenizer"):
        Examples.load(tmp_path / "tokens", Tokenizer(tiny_model("roberta"), 16).vocabulary)


@pytest.mark.parametrize(("max_length", "length"), [(10, 10), (512, 62)])
def test_a_long_text_is_cut_to_the_setting_or_to_what_the_model_takes(max_length, length, encode):
    assert encode([("good " * 200, "positive")], "roberta", max_length).lengths == [length]


def test_a_special_token_in_a_text_is_text(encode):
    separator = 3
    assert encode([("good [SEP] day", "positive")]).tokens.tolist().count(separator) == 1
