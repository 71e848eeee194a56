"""The folders that releases have given these configs. If one changes, users' runs train again."""

from pathlib import Path

import pytest

from tests.support.studies import edited, plan

BASE = {
    "data": {"path": "demo"},
    "seeds": [1],
    "pruning": {"ratios": [0.5], "methods": ["one_shot"]},
}
READING = {"text_column": 1, "label_column": "Mood", "labels": {"0.50": "low", 2: None}}
READING |= {"encoding": "cp1252", "separator": ";", "quoting": False}
OWN_LISTS = {"misspellings": "list.dat", "jamspell": "a.txt"}
REWOUND = {"methods": ["iterative"], "ratios": [0.5, 0.9], "rewind": [1], "controls": ["reinit"]}
LAST_RUNS = {
    "one_shot-0.5-9276f74498": {"pruning": {"ranking": "layer"}},
    "one_shot-0.5-aswa-e68d82172c": {"training": {"averaging": "aswa"}},
    "one_shot-0.5-4dae5e882e": {"pruning": {"train_fraction": 0.5}},
    "one_shot-0.5-6735a218ee": {
        "data": {"path": {"train": "a.csv", "dev": "b.csv", "test": "c.csv"}}
    },
    "one_shot-0.5-d45c3a3474": {"data": {"path": {"yes": "a.txt", "no": "b.txt"}}},
    "one_shot-0.5-5ef95e1b3d": {"data": {"path": "a.csv", **READING}},
    "one_shot-0.5-db86c03e7e": {"cleanings": ["paper"]},
    "one_shot-0.5-49d6322d96": {"cleanings": ["paper"], "word_lists": OWN_LISTS},
    "reinit-0.9-eda9c63ab1": {"pruning": REWOUND},
}


@pytest.fixture(autouse=True)
def in_an_earlier_folder(monkeypatch):
    monkeypatch.setattr("winning_tickets.artifacts.upgrades.keeps_splits", lambda *_: True)


@pytest.mark.parametrize(("folder", "edits"), LAST_RUNS.items(), ids=LAST_RUNS)
def test_runs(folder, edits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.csv", "b.csv", "c.csv", "a.txt", "b.txt", "list.dat"):
        Path(name).write_text(name)
    assert list(plan(edited(BASE, edits)).runs)[-1] == f"runs/bert/seed1/{folder}"


def test_analyses():
    study = plan(edited(BASE, {"seeds": [1, 2], "stability": {"averaging": ["naswa"]}}))
    assert {artifact.folder for artifact in study.only_dataset.analyses.artifacts} == {
        "runs/bert/seed1/dense-naswa-cd29d1c352",
        "runs/bert/seed2/dense-naswa-f3b146b39c",
        "analyses/masks-bert-a0f97e0c6d",
        "analyses/explained-bert-seed1-dense-2c21ccbf29",
        "analyses/words-bert-seed1-one_shot-0.5-91e663a581",
        "analyses/words-bert-seed1-dense-029a90ed5e",
        "analyses/words-bert-seed2-dense-5a860cbbc7",
        "analyses/words-bert-seed1-dense-naswa-3560894e98",
        "analyses/words-bert-seed2-dense-naswa-bee2608ead",
        "analyses/shipped-bert-seed1-dense-f21dbf2da6",
        "analyses/shipped-bert-seed1-one_shot-0.5-709964bfb7",
        "analyses/latency-f54539192e",
        "analyses/bag_of_words-c315db4c6f",
        "runs/bert/seed1/twin-dense-024fffa313",
        "analyses/interpolated-bert-seed1-dense-8582c2fdaf",
        "runs/bert/seed1/twin-one_shot-0.5-08804f83a0",
        "analyses/interpolated-bert-seed1-one_shot-0.5-e359991543",
    }


def test_tickets_and_random_masks():
    pruning = {"ratios": [0.3, 0.6], "methods": ["one_shot", "iterative"]}
    study = plan(BASE | {"pruning": pruning | {"controls": ["random_mask"]}})
    assert list(study.runs) == [
        "runs/bert/seed1/dense-1446222830",
        "runs/bert/seed1/one_shot-0.3-416b41b1df",
        "runs/bert/seed1/one_shot-0.6-5bd94c2c7b",
        "runs/bert/seed1/iterative-0.6-8631f1aa9b",
        "runs/bert/seed1/random_mask-0.3-6a30b5a65b",
        "runs/bert/seed1/random_mask-0.6-2581598c67",
    ]


def test_the_other_kinds_of_run():
    controls = ["reinit", "pretrained_mask", "scratch"]
    pruning = {"ratios": [0.5], "methods": ["one_shot", "gradual"], "controls": controls}
    study = plan(BASE | {"pruning": pruning | {"rewind": [0.1, 1], "embeddings": True}})
    assert [folder.split("/")[-1] for folder in study.runs] == [
        "dense-1446222830",
        "rewind_point-0.1-63b54c5f17",
        "one_shot-0.5-rewind0.1-ee636da421",
        "one_shot-0.5-rewind1-1a0e23282b",
        "gradual-0.5-e934e9249a",
        "reinit-0.5-7566b3dd1d",
        "pretrained_mask-0.5-rewind0.1-2df345b4e8",
        "pretrained_mask-0.5-rewind1-9596f85f51",
        "scratch-2ea3ca7cf9",
    ]
