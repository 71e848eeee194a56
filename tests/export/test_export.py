import gzip
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from rich.filesize import decimal
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from tests.support.command import command, refusal
from tests.support.samples import FAMILIES
from tests.support.studies import edited, make, plan, run_of
from winning_tickets.data.split_files import read_splits
from winning_tickets.pruning.mask import Mask


@pytest.fixture
def ticket(finished_settings):
    study = plan(finished_settings)
    return study.folder(run_of(study, "one_shot", 0.8))


@pytest.mark.parametrize("family", FAMILIES)
def test_plain_transformers_finds_the_same_predictions_and_zeros(family, settings, tiny_model):
    edits = {
        "models": [str(tiny_model(family))],
        "precision": "fp32",
        "training": {"epochs": 1, "max_length": 9},
        "pruning": {"ratios": [0.5], "controls": []},
    }
    study = make(plan(edited(settings, edits)))
    run = study.folder(run_of(study, "one_shot", 0.5))
    command("export", run, "exported")
    texts = pd.concat(read_splits(study.folder(study.only_dataset.cleanings["light"])).values())
    rows = pd.read_parquet(run / "predictions.parquet").merge(texts, on="id")
    shutil.rmtree("results")

    model = AutoModelForSequenceClassification.from_pretrained("exported")
    tokenizer = AutoTokenizer.from_pretrained("exported")
    inputs = tokenizer(rows["text"].tolist(), padding=True, truncation=True, return_tensors="pt")
    expected = torch.tensor(np.stack(rows["logits"]))
    torch.testing.assert_close(model(**inputs).logits, expected, atol=1e-4, rtol=0)
    classify = pipeline("text-classification", "exported", truncation=True, device="cpu")
    assert [p["label"] for p in classify(rows["text"].tolist())] == rows["prediction"].tolist()
    mask = Mask.load(Path("exported/mask.safetensors")).pruned
    assert all(torch.equal(model.get_parameter(name) == 0, mask[name]) for name in mask)
    assert torch.cat([pruned.flatten() for pruned in mask.values()]).float().mean() == 0.5


def test_the_card_gives_the_data_the_cleaning_and_the_real_sizes(ticket, finished):
    output = command("export", ticket, "exported")
    card, weights = (Path("exported", n).read_bytes() for n in ("README.md", "model.safetensors"))
    sizes = (decimal(len(weights)), decimal(len(gzip.compress(weights, 6))))
    for fact in (*sizes, "do not speed up dense kernels"):
        assert fact in card.decode()
        assert fact in output
    for fact in (
        finished.only_dataset.splits.data.sha256,
        "`light`",
        "80% sparse",
        "negative, positive",
    ):
        assert fact in card.decode()


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(ticket):
    assert "exists already" in refusal("export", ticket, "results")
    assert "is not a run's folder" in refusal("export", "results", "exported")
    (ticket / "mask.safetensors").unlink()
    assert "was deleted" in refusal("export", ticket, "exported")
    (ticket / "metrics.json").unlink()
    assert "has not finished" in refusal("export", ticket, "exported")
    assert [path.name for path in Path().iterdir()] == ["results"]


def test_the_card_names_a_class_whose_recall_fell(ticket):
    command("export", ticket, "sound")
    rows = pd.read_parquet(ticket / "predictions.parquet")
    rows.assign(prediction="negative").to_parquet(ticket / "predictions.parquet")
    command("export", ticket, "spoilt")
    assert "recall" not in Path("sound/README.md").read_text()
    assert "recall fell clearly for: positive (from" in Path("spoilt/README.md").read_text()
