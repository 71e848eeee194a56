"""Tiny random models of many families, through every method, an explanation and an export."""

import json
import shutil
from io import BytesIO, StringIO
from pathlib import Path

import pandas as pd
import pytest
import sentencepiece
import transformers as hf

from tests.support.command import command, refusal
from tests.support.samples import FAMILIES, OTHER_FAMILIES, WORDS, invented_rows, write_csv
from tests.support.studies import edited, make, plan, run_of, unshipped, write_yaml
from winning_tickets.errors import UserError
from winning_tickets.export import writing as export
from winning_tickets.jobs.controller import Controller
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.tokenizer import Tokenizer

METHODS = ["one_shot", "iterative", "gradual"]
BRIEF = {
    "data": {"path": "rows.csv"},
    "precision": "fp32",
    "training": {"epochs": 1, "batch_size": 32, "max_length": 24},
    "pruning": {"methods": METHODS, "controls": [], "gradual": {"epochs": 1}},
    "explanations": {"enabled": True, "rows": 1, "perturbations": 100},
}


@pytest.fixture
def brief(settings):
    ends = [" </s> so", " [SEP] so", " <s> so", *[""] * 57]
    rows = [(text + end, label) for (text, label), end in zip(invented_rows(60), ends, strict=True)]
    write_csv(Path("rows.csv"), rows)
    return edited(settings, BRIEF)


def predicted(folder):
    return pd.read_csv(StringIO(command("predict", folder, "rows.csv")))


@pytest.mark.parametrize("family", [*FAMILIES, *OTHER_FAMILIES])
def test_every_method_an_explanation_and_an_export(family, brief, tiny_model):
    study = plan(brief | {"models": [str(tiny_model(family))]})
    make(study, *unshipped(study))
    for method in METHODS:
        assert study.summary(run_of(study, method, 0.8))["sparsity"] == pytest.approx(0.8, abs=0.01)
    run = study.folder(run_of(study, "gradual", 0.8))
    command("export", run, "exported")
    pd.testing.assert_frame_equal(predicted("exported"), predicted(run))


@pytest.fixture
def model(brief, tiny_model):
    return Path(shutil.copytree(tiny_model("bert"), "model"))


def fetch(brief):
    study = plan(brief | {"models": ["./model"]})
    return make(study, *study.models.values())


def edit_config(**edits):
    path = Path("model/config.json")
    config = json.loads(path.read_text()) | edits
    path.write_text(json.dumps({key: value for key, value in config.items() if value is not None}))


def add_tokens():
    tokenizer = hf.AutoTokenizer.from_pretrained("model")
    tokenizer.add_tokens(["new", "newer"])
    tokenizer.save_pretrained("model")


def replace_weights(content):
    return lambda: Path("model/model.safetensors").write_bytes(content)


FAULTS = {
    "word_embeddings.weight would be random": lambda: edit_config(vocab_size=99),
    "position_embeddings.weight would be random": lambda: edit_config(max_position_embeddings=99),
    'lacks "model_type"': lambda: edit_config(model_type=None),
    "tokenizer has 28 tokens, but its embeddings only 26": add_tokens,
    "model.safetensors is damaged.*git lfs pull": replace_weights(b"version https://git-lfs.x\n"),
    "model.safetensors is damaged. Copy": replace_weights(b"\1\2"),
}


@pytest.mark.parametrize(("message", "spoil"), FAULTS.items(), ids=range(len(FAULTS)))
def test_a_faulty_model_is_refused_when_it_is_fetched(message, spoil, model, brief):
    spoil()
    with pytest.raises(UserError, match=f"models: ./model .*{message}"):
        fetch(brief)


def test_a_model_without_a_pooler_is_fine(model, brief):
    hf.BertForMaskedLM(hf.AutoConfig.from_pretrained(model)).save_pretrained(model)
    study = fetch(brief)
    assert study.marker(study.models["./model"]).exists()


def test_a_method_that_a_model_cannot_serve_is_refused_whenever_it_is_asked_for(model, brief):
    # Funnel pools its tokens between blocks.
    size = {"d_model": 16, "n_head": 2, "d_head": 8, "d_inner": 32, "block_sizes": [1, 1]}
    config = hf.FunnelConfig(vocab_size=26, **size)
    hf.FunnelBaseModel(config).save_pretrained(model)
    with pytest.raises(UserError, match="cannot be distilled, which gradual needs"):
        fetch(brief)
    fetch(edited(brief, {"pruning": {"methods": ["one_shot"]}}))
    write_yaml(Path("config.yaml"), brief | {"models": ["./model"]})
    with pytest.raises(UserError, match="cannot be distilled, which gradual needs"):
        Controller(Launch.from_config([], {})).check_study()


def test_a_tokenizer_that_is_only_a_sentencepiece_model(brief, tiny_model):
    Path("model").mkdir()
    for name in ("config.json", "model.safetensors"):
        shutil.copy(tiny_model("deberta-v2") / name, "model")
    pieces = {
        "pad_piece": "[PAD]",
        "bos_piece": "[CLS]",
        "eos_piece": "[SEP]",
        "unk_piece": "[UNK]",
    }
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(WORDS),
        model_writer=(file := BytesIO()),
        **{"model_type": "word", "vocab_size": 25, "pad_id": 0, "unk_id": 3, "minloglevel": 2},
        **pieces,
    )
    Path("model/spm.model").write_bytes(file.getvalue())
    fetch(brief)
    assert len(set(Tokenizer(Path("model"), 9).unlabelled(["good bad day"]).tokens)) == 5


def test_a_bertweet_tokenizer_that_saving_has_spoilt_is_refused(tiny_model, tmp_path):
    shutil.copy(tiny_model("bertweet") / "config.json", tmp_path)
    hf.AutoTokenizer.from_pretrained(tiny_model("bertweet")).save_pretrained(tmp_path)
    with pytest.raises(UserError, match="has lost a column"):
        Tokenizer(tmp_path, 9)


@pytest.fixture
def dense(finished_settings):
    study = plan(finished_settings)
    return study.folder(study.only_dataset.baselines[0].run)


def test_a_special_token_stays_text_in_an_export(dense):
    command("export", dense, "exported")
    tokenizer = hf.AutoTokenizer.from_pretrained("exported")
    assert tokenizer("good [SEP] day").input_ids.count(tokenizer.sep_token_id) == 1


def test_an_export_whose_tokenizer_or_logits_would_differ_is_refused(dense, monkeypatch):
    save = hf.BertTokenizer.save_pretrained

    def with_another_word(tokenizer, folder):
        save(hf.BertTokenizer(vocab=tokenizer.get_vocab() | {"not": 26}), folder)

    with monkeypatch.context() as patch:
        patch.setattr(hf.BertTokenizer, "save_pretrained", with_another_word)
        assert "makes other ids" in refusal("export", dense, "exported")

    write = export._write_config_and_tokenizer

    def with_another_activation(run, trained, folder):
        model = write(run, trained, folder)
        hf.AutoConfig.from_pretrained(folder, hidden_act="tanh").save_pretrained(folder)
        return model

    monkeypatch.setattr(export, "_write_config_and_tokenizer", with_another_activation)
    assert "logits differ from the run's" in refusal("export", dense, "exported")
    assert not Path("exported").exists()


def test_an_export_with_a_cut_vocabulary_is_refused_but_other_files_do_not_matter(
    brief, tiny_model
):
    study = make(
        plan(edited(brief, {"models": [str(tiny_model("bertweet"))], "pruning": {"methods": []}}))
    )
    command("export", study.folder(study.only_dataset.baselines[0].run), "exported")
    Path("exported/._config.json").write_bytes(b"\0\5")
    assert len(predicted("exported")) == 60
    merges = Path("exported/bpe.codes")
    merges.write_bytes(merges.read_bytes()[:100])
    assert f"{merges} is damaged" in refusal("predict", "exported", "rows.csv")
