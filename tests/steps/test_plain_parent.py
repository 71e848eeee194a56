"""A given model, and all that is exported of it, computes what plain transformers does."""

from pathlib import Path

import numpy as np
import pandas as pd
import peft
import pytest
import torch
import transformers as hf
from safetensors.torch import load_file, save_file
from scipy.special import expit, softmax

from tests.support.command import assert_card_gives_what_predict_gives, command, refusal
from tests.support.given import NAMES, edit_json, plain_logits, save_classifier
from tests.support.samples import FAMILIES, OTHER_FAMILIES, invented_rows, write_csv
from tests.support.studies import GIVEN, edited, make, plan, prepare, publish_parts, run_of
from winning_tickets.data.split_files import read_splits
from winning_tickets.errors import UserError
from winning_tickets.models import tokenizer
from winning_tickets.models.forward import ForwardPass
from winning_tickets.plan.warnings import study_warnings

CONFIG, TOKENIZER, WEIGHTS = "own/config.json", "own/tokenizer_config.json", "own/model.safetensors"
ROWS = invented_rows(60)


@pytest.fixture
def given(settings):
    def given(rows=ROWS, **edits):
        own = {"data": {"path": str(write_csv(Path("rows.csv"), rows))}, "models": ["./own"]}
        own |= {"cleaning_steps": {"raw": []}, "cleanings": ["raw"], "pruning": {"methods": []}}
        own |= {"split": {"validation": 0.3, "test": 0.3}}
        return plan(edited(edited(edited(settings, GIVEN), own), edits))

    return given


def texts_and_logits(study):
    texts = pd.concat(read_splits(study.folder(study.only_dataset.splits)).values())
    rows = pd.read_parquet(
        study.folder(study.only_dataset.baselines[0].run) / "predictions.parquet"
    )
    return rows.merge(texts, on="id")["text"].tolist(), np.stack(rows["logits"])


def assert_as_plain(study, model=None, folder="own", **tokenizing):
    texts, logits = texts_and_logits(make(study))
    expected = plain_logits(folder, texts, model, **tokenizing)
    assert np.ptp(expected, axis=0).min() > 0.005
    np.testing.assert_allclose(logits, expected, atol=1e-4)
    command("export", study.folder(study.only_dataset.baselines[0].run), "out")
    np.testing.assert_allclose(plain_logits("out", texts), expected, atol=1e-4)


def with_word(word):
    return [(f"so {word} {text}" if n % 3 else text, label) for n, (text, label) in enumerate(ROWS)]


def add_weights(**weights):
    save_file(load_file(WEIGHTS) | weights, WEIGHTS, {"format": "pt"})


@pytest.mark.parametrize("family", [*FAMILIES, *OTHER_FAMILIES])
def test_every_family_whichever_side_it_pads(family, given):
    save_classifier(family)
    if family != "bertweet":
        edit_json(TOKENIZER, padding_side="right" if family == "xlnet" else "left")
    assert_as_plain(given())


@pytest.mark.parametrize(
    "changes",
    [
        {"output_attentions": True, "output_hidden_states": True},
        {"return_dict": False},
        {"architectures": ["MoodBert"]},
        {"architectures": None},
    ],
    ids=str,
)
def test_what_a_config_says_beside_the_logits_does_not_matter(changes, given):
    save_classifier()
    edit_json(CONFIG, **changes)
    assert_as_plain(given())


@pytest.mark.parametrize("word", ["<x1>", "[SEP]"])
def test_special_tokens_stay_whole(word, given):
    save_classifier(vocab_size=27)
    own = hf.AutoTokenizer.from_pretrained("own")
    own.add_special_tokens({"additional_special_tokens": ["<x1>"]})
    own.save_pretrained("own")
    assert_as_plain(given(with_word(word)))


@pytest.mark.parametrize(("family", "pad_id"), [("roberta", 3), ("gpt2", 70), ("llama", None)])
def test_the_config_s_pad_id_holds(family, pad_id, given):
    save_classifier(family, pad_token_id=pad_id)
    assert_as_plain(given(with_word("<unk> <pad>")))


def test_onnx_counts_roberta_s_positions_as_transformers_does(given):
    save_classifier("roberta", pad_token_id=3)
    study = make(given())
    command("export", study.folder(study.only_dataset.baselines[0].run), "out", "--format=onnx")
    texts = ["a <unk> day", "<unk><unk> so <pad> good"]
    found = assert_card_gives_what_predict_gives(Path("out"), texts).iloc[:, 1:]
    np.testing.assert_allclose(found, softmax(plain_logits("own", texts), axis=1), atol=1e-4)


@pytest.mark.parametrize(
    ("family", "stated", "limit"),
    [("bert", 700, 700), ("bert", None, 800), ("roberta", None, 798), ("modernbert", None, None)],
)
def test_it_reads_as_many_tokens_as_it_can(family, stated, limit, given):
    save_classifier(family, max_position_embeddings=800)
    edit_json(TOKENIZER, **({"model_max_length": stated} if stated else {}))
    rows = [("so " * 820 * (n < 8) + text, label) for n, (text, label) in enumerate(ROWS)]
    study = given(rows, training={"max_length": 512})
    assert_as_plain(study, max_length=limit)
    longest = study.summary(study.only_dataset.baselines[0].run.tokens)["longest"]
    assert longest == limit if limit else longest > 820
    assert "training.max_length has no effect" in " ".join(study_warnings(study))


def test_a_number_of_labels_without_their_names(given):
    save_classifier(id2label=dict(enumerate("abc")))
    edit_json(CONFIG, id2label=None, label2id=None, num_labels=3)
    assert_as_plain(given([(text, n % 3) for n, (text, _) in enumerate(ROWS)]))


def test_the_data_may_lack_one_of_its_classes(given):
    save_classifier(id2label={0: "negative", 1: "neutral", 2: "positive"})
    study = make(given(pruning={"methods": ["structured"], "ratios": [0.5]}, seeds=[1, 2]))
    texts, logits = texts_and_logits(study)
    np.testing.assert_allclose(logits, plain_logits("own", texts)[:, [0, 2, 1]], atol=1e-4)
    assert "no rows of the model's class(es) neutral" in " ".join(study_warnings(study))
    publish_parts(study, "baselines", "tickets", "masks", "training")
    command("export", study.folder(run_of(study, "structured", 0.5)), "out")
    assert hf.AutoConfig.from_pretrained("out").id2label[1] == "neutral"


@pytest.fixture
def one_logit(fine_tuned, settings):
    """It is higher for positive texts."""
    model = hf.AutoModelForSequenceClassification.from_pretrained(fine_tuned)
    for weight in model.classifier.parameters():
        weight.data = weight.data[:1] - weight.data[1:]
    model.config.problem_type, model.config.id2label = None, {0: "LABEL_0"}
    model.save_pretrained("own")
    hf.AutoTokenizer.from_pretrained(fine_tuned).save_pretrained("own")


@pytest.mark.usefixtures("one_logit")
@pytest.mark.parametrize("names", [("no", "yes"), ("not_good", "good")])
def test_one_logit_stands_for_two_classes(names, given):
    labels = dict(zip(NAMES.values(), names, strict=True))
    study = make(given(data={"labels": labels}, pruning={"methods": "structured", "ratios": 0.3}))
    assert study.summary(study.only_dataset.baselines[0].run)["accuracy"] == 1
    texts = [text for text, _ in ROWS[:10]]
    command("export", study.folder(study.only_dataset.baselines[0].run), "dense")
    np.testing.assert_allclose(*(plain_logits(f, texts) for f in ("dense", "own")), atol=1e-4)
    command("export", study.folder(run_of(study, "structured", 0.3)), "cut", "--format=onnx_int8")
    found = assert_card_gives_what_predict_gives(Path("cut"), texts)
    assert found["prediction"].tolist() == [labels[label] for _, label in ROWS[:10]]


@pytest.mark.usefixtures("one_logit")
def test_one_logit_for_the_other_class_is_named_or_refused(given):
    labels = {"data": {"labels": {"positive": "fraud", "negative": "ok"}}}
    with pytest.raises(UserError, match=r"it is higher for fraud. .*--labels ok=0,fraud=1"):
        prepare(given(**labels))
    edit_json(CONFIG, id2label={0: "Fraud"})
    study = make(given(**labels))
    assert study.summary(study.only_dataset.baselines[0].run)["accuracy"] == 1


def test_a_weight_of_the_encoder_that_would_go_unused_stops_it(given):
    save_classifier()
    add_weights(**{"bert.encoder.layer.0.attention.self.distance.weight": torch.ones(3, 8)})
    with pytest.raises(UserError, match=r"self\.distance\.weight would go unused"):
        prepare(given())
    assert "would go unused" in refusal("predict", "own", "rows.csv")


def test_spare_weights_do_not(given):
    save_classifier("roberta")
    spare = ["roberta.pooler.dense.bias", "lm_head.bias", "roberta.embeddings.position_ids"]
    add_weights(**{name: torch.ones(16) for name in [*spare, "second_head.bias"]})
    assert_as_plain(study := given())
    assert "weight second_head.bias" in " ".join(study_warnings(study))


@pytest.mark.parametrize(
    ("owner", "name", "fault", "cause"),
    [
        (tokenizer.OwnTokenizer, "splits_special_tokens", True, r"they are .* and \['\[SEP\]'"),
        (tokenizer.OwnTokenizer, "_longest_input", lambda _: 12, "it would read 12 tokens"),
        (ForwardPass, "head", lambda _, first: first[:, :2], "its logits would differ"),
    ],
    ids=["tokens", "length", "logits"],
)
def test_a_parent_that_differs_is_stopped(owner, name, fault, cause, given, monkeypatch):
    save_classifier()
    study = given(with_word("[SEP]"))
    make(study, *study.models.values())
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(UserError, match=cause):
        make(study)
    assert not list(study.results.glob("runs/*"))


def adapted(base, tokens=None, lora=(), **config):
    model = hf.AutoModelForSequenceClassification.from_pretrained(base, **config)
    model.resize_token_embeddings(tokens)
    lora = peft.LoraConfig(task_type="SEQ_CLS", r=2, init_lora_weights=False, **dict(lora))
    model = peft.get_peft_model(model, lora)
    for weight in (weight for weight in model.parameters() if weight.requires_grad):
        weight.data += 0.3 * torch.randn_like(weight)
    return model


@pytest.mark.parametrize("safe_serialization", [True, False])
def test_an_adapter_beside_the_model_is_merged(safe_serialization, given):
    save_classifier()
    before = given().models["./own"]
    (model := adapted("own")).save_pretrained("own", safe_serialization=safe_serialization)
    assert given().models["./own"] != before
    assert_as_plain(given(), model)


def test_an_adapter_alone_gets_its_base_and_its_own_number_of_labels(given):
    save_classifier(folder="base")
    hf.AutoModel.from_pretrained("base").save_pretrained("base")
    edit_json("base/config.json", id2label=None, label2id=None)
    (model := adapted("base", num_labels=3)).save_pretrained("own")
    rows = [(text, n % 3) for n, (text, _) in enumerate(ROWS)]
    assert_as_plain(given(rows), model, folder="base")

    command("predict", "own", "rows.csv", "--output=out.csv")
    expected = softmax(plain_logits("base", dict(rows), model), axis=1)
    np.testing.assert_allclose(pd.read_csv("out.csv").iloc[:, -3:], expected, atol=1e-4)
    before = given(rows).models["./own"]
    edit_json("base/config.json", layer_norm_eps=0.1)
    assert given(rows).models["./own"] != before


@pytest.mark.parametrize(
    "lora",
    [{"trainable_token_indices": [26]}, {"modules_to_save": ["word_embeddings"]}, {}],
    ids=str,
)
def test_an_adapter_with_added_tokens(lora, given):
    own = hf.AutoTokenizer.from_pretrained(save_classifier(folder="base"))
    own.add_special_tokens({"additional_special_tokens": ["<x1>"]})
    own.save_pretrained("own")
    (model := adapted("base", tokens=len(own), lora=lora)).save_pretrained("own")
    assert_as_plain(given(with_word("<x1>")), model)


def test_an_adapter_for_another_model_is_refused(given):
    save_classifier(folder="base", num_hidden_layers=3)
    adapted("base").save_pretrained(save_classifier())
    with pytest.raises(UserError, match=r"adapter does not fit .*layer\.2"):
        prepare(given())


@pytest.mark.parametrize(
    ("config", "to_shares"),
    [
        ({}, lambda logits: softmax(logits, axis=1)),
        ({"problem_type": "multi_label_classification"}, expit),
        ({"id2label": {0: "toxic"}}, lambda logit: expit(np.hstack([-logit, logit]))),
        ({"id2label": {0: "stars"}, "problem_type": "regression"}, lambda score: score),
    ],
    ids=["classes", "tags", "one logit", "score"],
)
@pytest.mark.parametrize("header", [["text"], ["question", "sentence"]], ids=str)
def test_predict_runs_a_model_from_elsewhere(config, to_shares, header, settings):
    save_classifier(**config)
    texts = [(f"@ann [SEP] {text}", text)[: len(header)] for text, _ in ROWS[:9]]
    pd.DataFrame(texts, columns=header).to_csv("new.csv", index=False)
    command("predict", "own", "new.csv", "--output=out.csv")
    expected = to_shares(plain_logits("own", texts))
    found = pd.read_csv("out.csv").iloc[:, -expected.shape[1] :]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_predict_is_told_that_one_output_is_a_score(settings):
    save_classifier(id2label={0: "LABEL_0"})
    Path("own/log.json").write_text('{"loss": 1}\n{"loss": 0}\n')
    write_csv(Path("new.csv"), ROWS[:9])
    command("predict", "own", "new.csv", "--output=out.csv", "--task=regression")
    expected = plain_logits("own", dict(ROWS[:9]))[:, 0]
    np.testing.assert_allclose(pd.read_csv("out.csv")["prediction"], expected, atol=1e-4)
