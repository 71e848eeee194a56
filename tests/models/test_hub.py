"""The hub as it really answers, from a stand-in on this machine."""

import shutil
import time
from collections import Counter
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_hub_download
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSequenceClassification

from tests.support.command import command
from tests.support.hub import serve_hub
from tests.support.studies import edited, make, plan
from winning_tickets.artifacts.inputs import Pretrained
from winning_tickets.autoconfig.shrinking import Shrinking
from winning_tickets.errors import UserError
from winning_tickets.files import write_bytes, write_json
from winning_tickets.jobs.overwrites import claim_results
from winning_tickets.models.fetch import (
    check_base_is_newest,
    copy_model,
    fetch_from_hub,
    name_of_newest,
)
from winning_tickets.models.hub import check_on_hub, snapshot
from winning_tickets.report.names import model_names

NAME, OLD, NEW, RESULTS = "lab/model", "a" * 40, "b" * 40, Path("results")


@pytest.fixture
def commits(tiny_model, settings):
    return {OLD: tiny_model("bert")}


@pytest.fixture
def hub(commits, monkeypatch, tmp_path):
    def start(**options):
        url = stack.enter_context(serve_hub(NAME, commits, **options))
        monkeypatch.setattr(constants, "ENDPOINT", url)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    with ExitStack() as stack:
        yield start


def fetched(name):
    (RESULTS / Pretrained.on_hub(name).folder).mkdir(parents=True, exist_ok=True)
    claim_results(RESULTS)
    return fetch_from_hub(Pretrained.on_hub(name), RESULTS)


@pytest.mark.parametrize("cached_by", ["us", "transformers"])
def test_offline_the_cache_serves(cached_by, hub, commits, monkeypatch):
    hub()
    if cached_by == "us":
        snapshot(NAME)
    else:
        for file in commits[OLD].iterdir():
            hf_hub_download(NAME, file.name)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    check_on_hub(NAME)
    assert fetched(NAME) == fetched(f"{NAME}@{OLD}") == OLD


def test_offline_a_model_without_cached_weights_is_refused(hub, monkeypatch):
    hub()
    snapshot(NAME, with_weights=False)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="is not whole in the hub's cache"):
        fetched(NAME)


@pytest.mark.parametrize("lacking", [None, "model-2.safetensors", "tokenizer.json"])
def test_offline_a_whole_model_is_found_under_its_old_name(lacking, hub, monkeypatch):
    cache = Path(constants.HF_HUB_CACHE, "models--bert-base-uncased")
    shards = {"a": "model-1.safetensors", "b": "model-2.safetensors"}
    files = {"config.json", "tokenizer.json", "model.safetensors.index.json", *shards.values()}
    for name in files - {lacking}:
        write_json(cache / "snapshots" / OLD / name, {"weight_map": shards})
    write_bytes(cache / "refs/main", OLD.encode())
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="not whole") if lacking else nullcontext():
        assert snapshot("bert").name == OLD


def test_a_rate_limit_of_five_minutes_on_the_files_is_outlasted(hub, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    hub(trouble=lambda request: "/resolve/" in request and sum(waits) < 300 and (429, {}))
    assert fetched(NAME) == OLD


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_waited_for(status, hub, commits, monkeypatch):
    hub(trouble=lambda path: asked.update([path]) or (asked[path] <= 1 and (status, {})))
    asked = Counter()
    monkeypatch.setattr(time, "sleep", lambda _: None)
    check_on_hub(NAME)
    assert fetched(NAME) == OLD
    (weights,) = RESULTS.glob("models/*/pretrained/model.safetensors")
    assert weights.read_bytes() == (commits[OLD] / "model.safetensors").read_bytes()


@pytest.mark.parametrize("ask", [check_on_hub, fetched])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (NAME, "is gated. Accept its terms"),
        (f"{NAME}@v9", "has no revision v9"),
        ("lab/modle", "no short name, folder or model"),
    ],
)
def test_a_refusal_names_its_cause(name, cause, ask, hub):
    # A gated model's listing is public, and its files are not.
    gate = (401, {"X-Error-Code": "GatedRepo"})
    hub(trouble=lambda path: "/resolve/" in path and "v9" not in path and gate)
    with pytest.raises(UserError, match=cause):
        ask(name)


def test_a_revision_is_trained_and_its_commit_is_on_the_card(hub, commits, settings, tiny_model):
    commits[NEW] = tiny_model("roberta")
    hub(tags={"v1": OLD})
    edits = {"models": [f"{NAME}@v1", NAME], "training": {"epochs": 1}, "pruning": {"methods": []}}
    study = make(plan(edited(settings, edits)))
    assert [study.summary(model)["commit"] for model in study.models.values()] == [OLD, NEW]
    command("export", study.folder(study.only_dataset.baselines[0].run), "out")
    assert f"at commit `{OLD}`" in Path("out/README.md").read_text()


def test_a_commit_is_shortened_for_display():
    assert list(model_names([f"bert@{OLD}", f"{NAME}@v1"]).values()) == [
        "BERT@aaaaaaaa",
        "model@v1",
    ]


def test_a_push_gives_shrink_another_model_unless_it_changes_no_weight(hub, commits, tiny_model):
    def push_a_card(commit):
        commits[commit] = Path(shutil.copytree([*commits.values()][-1], commit))
        (commits[commit] / "README.md").write_text(commit)

    hub()
    fetched(NAME)
    assert name_of_newest(NAME, RESULTS) == NAME
    push_a_card("c" * 40)
    assert name_of_newest(NAME, RESULTS) == NAME
    commits[NEW] = tiny_model("roberta")
    assert name_of_newest(NAME, RESULTS) == f"{NAME}@{NEW}"
    assert (fetched(f"{NAME}@{NEW}"), fetched(NAME)) == (NEW, OLD)
    push_a_card("d" * 40)
    assert name_of_newest(NAME, RESULTS) == f"{NAME}@{NEW}"


def test_shrink_says_that_the_model_has_changed(hub, commits, fine_tuned, settings):
    hub()
    fetched(NAME)
    commits[NEW] = fine_tuned
    data = {"path": {"train": settings["data"]["path"]}, "new_to_model": True}
    shrinking = Shrinking.of(NAME, None, data, {"results": str(RESULTS)})
    assert shrinking.settings["models"] == [f"{NAME}@{NEW}"]
    assert f"{NAME} has changed on the hub" in shrinking.notes[0]


def test_a_push_to_an_adapter_s_base_is_noticed(hub, commits, tiny_model):
    hub()
    base = AutoModelForSequenceClassification.from_pretrained(commits[OLD])
    base.name_or_path = NAME
    get_peft_model(base, LoraConfig(task_type="SEQ_CLS")).save_pretrained(
        "own", save_embedding_layers=False
    )
    RESULTS.mkdir()
    copy_model(Path("own"), RESULTS / "pretrained")
    check_base_is_newest(RESULTS)
    commits[NEW] = tiny_model("roberta")
    with pytest.raises(UserError, match=f"base {NAME} has changed"):
        check_base_is_newest(RESULTS)
