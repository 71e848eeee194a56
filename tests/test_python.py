"""`winning_tickets.load` and `compare`."""

import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import accuracy_score, f1_score, matthews_corrcoef

import winning_tickets
from tests.support.studies import copied, publish_parts
from winning_tickets.commands.run import WORKFLOW
from winning_tickets.errors import UserError
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.report.partial import publish_partial
from winning_tickets.training.starting_point import load_split

pytestmark = pytest.mark.xdist_group("full")

TAYLOR = {"criterion": "taylor", "target_sparsity": 0.5}


@pytest.fixture
def study(several):
    return winning_tickets.load(several.results)


def test_the_manual_s_example_runs_on_a_copy_without_the_user_s_files(several, settings, capsys):
    shutil.copytree(
        several.results, "results", ignore=shutil.ignore_patterns("*.safetensors", ".*")
    )
    code = (WORKFLOW / "docs/python.md").read_text().split("```python\n")[1].split("```")[0]
    exec(code.replace("sst2", "moods").replace("0.9", "0.5"), {})
    assert re.search(r"[-+]\d\.\d+ \(.+ to .+\)", capsys.readouterr().out)
    assert Path("restyled.pdf").read_bytes().startswith(b"%PDF")


def test_the_package_imports_nothing_heavy_until_it_is_used():
    code = (
        "import sys, winning_tickets as w; a = set(sys.modules); w.load, w.compare; b = sys.modules"
    )
    code += "; print('pandas' in a, 'pandas' in b, 'torch' in b)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False True False\n"


@pytest.mark.parametrize("dataset", ["moods", "prices", "tags"])
def test_compare_gives_the_bounds_of_the_verdicts(dataset, study):
    sides = study.series(dataset=dataset, **TAYLOR), study.series(dataset=dataset, method="dense")
    (_, row), *_ = study.tickets.query("dataset == @dataset and criterion == 'taylor'").iterrows()
    for split, prefix in {"test": "", "validation": "validation_"}.items():
        expected = [row[prefix + name] for name in ("difference", "lower", "upper")]
        assert winning_tickets.compare(*sides, split=split) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "function"),
    {
        "accuracy": accuracy_score,
        "mcc": matthews_corrcoef,
        "macro_f1": partial(f1_score, average="macro"),
    }.items(),
)
def test_a_function_gets_the_bounds_of_the_built_in_metric(name, function):
    random = np.random.default_rng(0)
    labels = random.random(300) < 0.3

    def seeds(errors):
        flipped = (labels ^ (random.random(300) < errors) for _ in range(3))
        tables = (pd.DataFrame({"label": labels, "prediction": seed}) for seed in flipped)
        return [table.astype(str) for table in tables]

    sides = seeds(0.1), seeds(0.2)
    expected = winning_tickets.compare(*sides, name)
    assert winning_tickets.compare(*sides, function) == pytest.approx(expected, abs=1e-9)
    assert expected.lower > 0


def test_own_tables_of_ratings_are_scores_and_f1_takes_the_named_class():
    ratings = np.arange(100) % 5
    near, far = (pd.DataFrame({"label": ratings, "prediction": k * ratings + 0.1}) for k in (1, -1))
    assert winning_tickets.compare(near, far).difference == pytest.approx(2)
    labels = ratings // 4
    right, never = (pd.DataFrame({"label": labels, "prediction": k * labels}) for k in (1, 0))
    gains = [winning_tickets.compare(right, never, "f1", positive_class=c)[0] for c in "01"]
    assert gains == pytest.approx([1 / 9, 1])


def test_a_model_and_its_mask_are_those_of_the_run(study, several):
    point = next(p for p in several.datasets[0].points if p.series.criterion == "taylor")
    model, mask = study.model(point.run.folder), study.mask(point.run.folder)
    assert all(torch.equal(model.get_parameter(name) != 0, kept) for name, kept in mask.items())
    test = load_split(several, point.run.tokens, "test")
    inputs = {k: torch.from_numpy(v) for k, v in padded_inputs(test, np.arange(len(test))).items()}
    predicted = map(model.config.id2label.get, model(**inputs).logits.argmax(1).tolist())
    stored = study.predictions(point.run.folder).query("split == 'test'")
    assert list(predicted) == stored["prediction"].tolist()


def test_a_cut_model_runs_in_plain_transformers(shipped, settings):
    publish_parts(study := copied(shipped), "tickets")
    run = next(run for run in study.runs.values() if run.is_reshaped)
    test, results = load_split(study, run.tokens, "test"), winning_tickets.load("results")
    inputs = {k: torch.from_numpy(v) for k, v in padded_inputs(test, np.arange(len(test))).items()}
    stored = np.stack(results.predictions(run.folder).query("split == 'test'")["logits"])
    np.testing.assert_allclose(
        results.model(run.folder)(**inputs).logits.detach(), stored, atol=0.05
    )


def test_partial_results_load_too(finished, settings):
    publish_partial(copied(finished, seeds=[1, 2]))
    study = winning_tickets.load("results/partial")
    assert len(study.series(method="dense")) == 1
    assert study.figure("accuracy_vs_sparsity", width="one_column").get_figwidth() == 3.25


MISTAKES = {
    "has no tables/runs.csv": lambda _: winning_tickets.load("nowhere"),
    "Also give dataset": lambda study: study.series(**TAYLOR),
    "They have: 'magnitude', 'taylor'": lambda study: study.series(criterion="wanda"),
    "Did you mean target_sparsity": lambda study: study.series(target_sparsty=0.5),
    "has no mask, since it is dense": lambda study: study.mask(study.runs["path"][0]),
    "Name the figure's dataset": lambda study: study.figure("layers"),
    "Say whose F1": lambda study: winning_tickets.compare(
        side := study.series(dataset="moods", **TAYLOR), side, "f1"
    ),
    "the same seeds": lambda study: winning_tickets.compare(
        side := study.series(dataset="moods", **TAYLOR), side[::-1]
    ),
    "differ in their rows": lambda study: winning_tickets.compare(
        study.series(dataset="moods", **TAYLOR), study.series(dataset="tags", **TAYLOR)
    ),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_gets_a_message(message, study):
    with pytest.raises(UserError, match=message):
        MISTAKES[message](study)
