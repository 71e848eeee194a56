import re

import numpy as np
import pytest
import torch

from tests.support.command import command, refusal
from tests.support.samples import FAMILIES
from tests.support.studies import run_of
from winning_tickets.explain.attention import attention
from winning_tickets.export.predictor import open_predictor
from winning_tickets.export.trained_model import TrainedModel
from winning_tickets.models.loading import initial_model
from winning_tickets.models.tensor_files import save_tensors


@pytest.fixture
def run(finished):
    return finished.folder(run_of(finished, "dense"))


def explain(run, text, *options):
    return command("explain", run, "--perturbations=200", *options, "--", text)


def shapley_values(output):
    rows = re.findall(r"^ +(\S+) +\S+\.\d{3} +\S+\.\d{3} +(\S+\.\d{3})", output, re.MULTILINE)
    return {word: float(value) for word, value in rows}


def test_the_word_that_gives_the_class_away_decides(run):
    output = explain(run, "the soup was awful")
    assert "Predicted: negative" in output
    assert re.search(r"\w+ \+ awful", output)
    values, against = map(
        shapley_values, (output, explain(run, "the soup was awful", "--label=positive"))
    )
    assert values["awful"] == -against["awful"] == max(values.values()) > 0


@pytest.mark.parametrize(
    "text", ["good", "\N{PILE OF POO}", "[bold]good[/x] :smile:", "$x$ <b>", "-_-", "[SEP] sad"]
)
def test_odd_texts_stay_text(text, run):
    assert list(shapley_values(explain(run, text))) == text.split()


def test_no_control_character_reaches_the_terminal(run):
    assert "\x1b" not in explain(run, "good \x1b]0;title\x07 \x1bc day")


def test_only_the_words_that_the_model_reads_are_explained(run):
    output = explain(run, "good " * 500 + "sad")
    assert "reads only the first 60 of its 501 words" in output
    assert "sad" not in output


def test_faults_name_their_cause(run):
    assert "has no words" in refusal("explain", run, " ")
    assert "Did you mean positive?" in refusal("explain", run, "good", "--label=postive")


@pytest.mark.parametrize("family", FAMILIES)
def test_attention_is_that_of_the_token_that_the_head_reads(family, tiny_model, tmp_path):
    folder = tiny_model(family)
    save_tensors(tmp_path / "weights", initial_model(folder, 2, seed=0, pad_id=0).state_dict())
    trained = TrainedModel(folder, tmp_path / "weights", ["a", "b"], 40, [], {})
    words = ["so", "good,good", "day"]
    with open_predictor(trained, "cpu") as predictor:
        found = attention(predictor, [words])
        ids = predictor.tokenizer.unlabelled([" ".join(words)]).tokens.tolist()
        owners = predictor.tokenizer.word_of_token([words])
    spelt = predictor.tokenizer._tokenizer.decode(np.array(ids)[owners == 2])
    assert spelt.strip() == "day"
    predictor.model.set_attn_implementation("eager")
    last = (
        predictor.model(torch.tensor([ids]), output_attentions=True).attentions[-1][0].mean(dim=0)
    )
    row = last[-1 if family in ("xlnet", "gpt2") else 0].detach().numpy()
    expected = np.array([row[owners == place].sum() for place in range(3)])
    assert found == pytest.approx(expected / expected.sum(), abs=1e-6)
