import re
from pathlib import Path

import pandas as pd
import pytest

from tests.support.figures import plotted
from tests.support.studies import copied, edited, plan, publish_parts, run_of, table_of
from winning_tickets.report.exhibits import (
    accuracy_vs_sparsity,
    baselines,
    confusion,
    training_curves,
)
from winning_tickets.report.exhibits.runs import tabulate as runs_table
from winning_tickets.report.provenance import environment_warnings


@pytest.fixture
def runs(finished):
    return runs_table(finished.only_dataset)


@pytest.fixture
def three_seeds(runs):
    shifts = {1: 0.0, 2: 0.01, 3: 0.05}
    base = 0.9 - runs["target_sparsity"] / 4
    return pd.concat(
        runs.assign(seed=seed, accuracy=base + shift, score=base + shift)
        for seed, shift in shifts.items()
    )


def test_a_run_has_a_row_for_each_point_that_it_serves(runs):
    paths = runs.set_index(["method", "target_sparsity"])["path"]
    assert (len(runs), paths.nunique()) == (8, 6)
    assert paths["baseline", 0] == paths["dense", 0]
    assert paths["one_shot", 0.5] == paths["iterative", 0.5]
    assert set(runs.loc[runs["target_sparsity"] > 0, "parent"]) == {paths["dense", 0]}


def test_the_figure_shows_the_mean_minimum_and_maximum(three_seeds, finished, monkeypatch):
    monkeypatch.setattr(accuracy_vs_sparsity, "runs_table", lambda *_: three_seeds.reset_index())
    (axes,) = plotted(accuracy_vs_sparsity, table_of(finished, "accuracy_vs_sparsity")).figure.axes
    lines = {line.get_label(): line for line in axes.lines}
    assert lines["Dense parent"].get_ydata()[0] == pytest.approx(0.92)
    assert lines["Parent minus margin"].get_ydata()[0] == pytest.approx(0.91)
    for name, bars in zip(["One-shot", "Iterative", "Random mask"], axes.collections, strict=True):
        assert lines[name].get_ydata() == pytest.approx([0.795, 0.72])
        assert lines[name].get_xdata() == pytest.approx([0.5, 0.8], abs=0.01)
        assert bars.get_segments()[1][:, 1] == pytest.approx([0.7, 0.75])


def test_a_study_without_pruning_has_a_figure_of_its_baselines(finished_settings):
    study = plan(edited(finished_settings, {"pruning": {"methods": []}}))
    (axes,) = plotted(accuracy_vs_sparsity, table_of(study, "accuracy_vs_sparsity")).figure.axes
    assert axes.lines[0].get_ydata()[0] == runs_table(study.only_dataset)["accuracy"].item()


@pytest.mark.xdist_group("full")
def test_table_1_has_the_mean_and_standard_deviation_of_the_baselines(full):
    one, other = (full.summary(point.run)["accuracy"] for point in full.only_dataset.baselines[:2])
    table = baselines.tabulate(full.only_dataset)
    expected = [(one + other) / 2, abs(one - other) / 2**0.5]
    assert table.loc[0, ["accuracy", "accuracy_sd"]].tolist() == pytest.approx(expected)
    assert baselines.printed(table).rows[0][4] == "{:.3f} ± {:.3f}".format(*expected)


def test_a_confusion_matrix_has_a_row_for_each_true_class(finished):
    table = confusion.tabulate(finished.only_dataset).query("method == 'random_mask'")
    folder = finished.folder(run_of(finished, "random_mask", 0.8))
    test = pd.read_parquet(folder / "predictions.parquet").query("split == 'test'")
    expected = pd.crosstab(test["label"], test["prediction"], normalize="index")
    expected = expected.reindex(columns=expected.index, fill_value=0).to_numpy()
    (axes,) = plotted(confusion, table).figure.axes
    assert axes.collections[0].get_array().ravel().tolist() == pytest.approx(expected.ravel())


def test_training_curves_are_the_history_of_the_parent_and_the_sparsest_runs(finished):
    *_, accuracy = plotted(
        training_curves, training_curves.tabulate(finished.only_dataset)
    ).figure.axes
    lines = dict(zip(*accuracy.get_legend_handles_labels()[::-1], strict=True))
    assert list(lines) == ["Dense parent", "One-shot, 80%", "Iterative, 80%", "Random mask, 80%"]
    history = pd.read_csv(finished.folder(run_of(finished, "one_shot", 0.8)) / "history.csv")
    assert lines["One-shot, 80%"].get_ydata().tolist() == history["validation_accuracy"].tolist()


def test_the_terminal_s_table_has_the_cells_of_the_printed_one(finished, settings):
    publish_parts(copied(finished), "tickets")
    plain, markdown = (Path("results/tables", n).read_text() for n in ("summary.txt", "tickets.md"))
    last = next(line for line in reversed(plain.splitlines()) if line.startswith("Random mask"))
    assert re.split(" {2,}", last) == markdown.splitlines()[-1].strip("| ").split(" | ")[:6]


@pytest.mark.parametrize("column", ["precision", "model_commit"])
def test_runs_that_do_not_compare_get_a_warning(column, runs):
    runs = runs.assign(**{column: "one"})
    assert not list(environment_warnings(runs))
    runs.loc[3, column] = "other"
    assert f"differ in {column} (one, other)" in next(environment_warnings(runs))
