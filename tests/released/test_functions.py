"""What a user's script could call in a release is still at its place, and takes the same calls."""

import inspect
from hashlib import sha256
from importlib import import_module
from operator import attrgetter

import pandas as pd
import pytest

from winning_tickets.analysis.verdicts import has_collapsed
from winning_tickets.data.read import read_labelled
from winning_tickets.study.stages import RawFile
from winning_tickets.trained.export import export

# By module, each name with its parameters in release 0.2, or None for a constant.
# `=` marks a parameter with a default.
RELEASED = {
    "pruning.mask": {
        "Mask": "pruned",
        "Mask.keeping": "weights",
        "Mask.save": "self path",
        "Mask.load": "path",
        "count_zeros": "weights",
    },
    "pruning.ranking": {
        "global_magnitude": "weights sparsity previous=",
        "layer_magnitude": "weights sparsity previous=",
        "shuffled": "mask seed",
        "BY_MAGNITUDE": None,
    },
    "pruning.prunable": {"prunable_weights": "model embeddings="},
    "analysis.paired": {
        "Z": None,
        "Difference": "difference lower upper",
        "answers": "run_folder split",
        "compare": "runs others",
        "paired_difference": "gains",
    },
    "analysis.verdicts": {
        "Verdict": None,
        "verdict": "difference margin seeds parent_collapsed",
        "has_collapsed": "parent",
        "sparsest_match": "verdicts",
        "is_within_one_sd": "accuracies of_parents",
    },
    "data.read": {"log": None, "read_labelled": "files"},
    "text.cleanings": {
        "STEPS_WITH_A_FILE": None,
        "ADD_NEGATED": None,
        "STEPS": None,
        "CLEANINGS": None,
        "spelt_out": "entries",
        "clean": "texts steps files",
    },
    "trained.card": {"NO_SPEED_UP": None, "Sizes": "raw gzipped"},
    "trained.export": {"export": "run_folder target"},
    "trained.model": {
        "PIPELINE": None,
        "TrainedModel": "pretrained weights classes max_length cleaning_steps word_lists",
        "TrainedModel.open": "folder",
        "TrainedModel.of_run": "run",
        "TrainedModel.cleaned": "self texts",
        "TrainedModel.load": "self pad_id",
    },
}


@pytest.mark.parametrize("module", RELEASED)
def test_names_and_parameters_stay_and_new_parameters_are_optional(module):
    for name, released in RELEASED[module].items():
        found = attrgetter(name)(import_module(f"winning_tickets.{module}"))
        if released is None:
            continue
        parameters = list(inspect.signature(found).parameters.values())
        required = {
            p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_POSITIONAL
        }
        assert [p.name for p in parameters][: len(released.split())] == released.replace(
            "=", ""
        ).split()
        assert required <= set(released.split()), name


def test_a_table_of_answers_tells_a_collapse():
    labels = ["a", "b"] * 20
    assert has_collapsed(pd.DataFrame({"label": labels, "prediction": "a"}))
    assert not has_collapsed(pd.DataFrame({"label": labels, "prediction": labels}))


def test_a_script_can_read_a_file(tmp_path):
    (path := tmp_path / "rows.csv").write_text("text,label\nso good,yes\nso very bad,no\n")
    table, _ = read_labelled([RawFile(sha256(path.read_bytes()).hexdigest(), str(path))])
    assert table["label"].tolist() == ["yes", "no"]


def test_an_export_returns_its_sizes(finished, tmp_path):
    raw, gzipped = export(finished.folder(finished.baselines[0].run), tmp_path / "dense")
    assert 0 < gzipped < raw == (tmp_path / "dense/model.safetensors").stat().st_size
