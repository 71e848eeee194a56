import pandas as pd
import pytest

from tests.support.studies import edited, plan
from winning_tickets.report.accuracy_vs_sparsity import accuracy_vs_sparsity
from winning_tickets.report.runs import runs_table
from winning_tickets.report.style import figure_style, save_figure
from winning_tickets.report.summary import summary_text
from winning_tickets.report.tickets import tickets_table


@pytest.fixture
def runs(finished):
    return runs_table(finished)


@pytest.fixture
def tickets(finished, runs):
    return tickets_table(finished, runs)


@pytest.fixture
def three_seeds(runs):
    shifts = {1: 0.0, 2: 0.01, 3: 0.05}
    base = 0.9 - runs["target_sparsity"] / 4
    return pd.concat(
        runs.assign(seed=seed, accuracy=base + shift) for seed, shift in shifts.items()
    )


def test_a_run_has_a_row_for_each_point_that_it_serves(runs):
    paths = runs.set_index(["method", "target_sparsity"])["path"]
    assert (len(runs), paths.nunique()) == (8, 6)
    assert paths["baseline", 0] == paths["dense", 0]
    assert paths["one_shot", 0.5] == paths["iterative", 0.5]
    assert set(runs.loc[runs["target_sparsity"] > 0, "parent"]) == {paths["dense", 0]}


def test_the_figure_shows_the_mean_minimum_and_maximum(three_seeds):
    figure = accuracy_vs_sparsity(three_seeds.reset_index(), margin=0.01)
    (axes,) = figure.axes
    lines = {line.get_label(): line for line in axes.lines}
    assert lines["Dense parent"].get_ydata()[0] == pytest.approx(0.92)
    for name, bars in zip(["One-shot", "Iterative", "Random mask"], axes.collections, strict=True):
        assert lines[name].get_xydata().ravel() == pytest.approx([0.5, 0.795, 0.8, 0.72])
        assert bars.get_segments()[1][:, 1] == pytest.approx([0.7, 0.75])


def test_a_study_without_pruning_has_a_figure_of_its_baselines(finished_settings):
    runs = runs_table(plan(edited(finished_settings, {"pruning": {"methods": []}})))
    (axes,) = accuracy_vs_sparsity(runs, 0.01).axes
    assert axes.lines[0].get_ydata()[0] == runs["accuracy"].item()


def test_the_same_results_give_the_same_bytes_and_a_name_stays_text(runs, tmp_path):
    for name in "ab":
        with figure_style():
            save_figure(accuracy_vs_sparsity(runs.assign(model=r"$\no_{$"), 0.01), tmp_path / name)
    for suffix in ("pdf", "svg", "png"):
        assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()


def test_the_summary_gives_each_point_over_its_seeds(three_seeds, tickets):
    last = summary_text(three_seeds, tickets).split("\n\n")[0].splitlines()[-1].split()
    assert last[:3] + last[5:8] == ["random_mask", "80.0%", "80.0%", "0.720", "0.700", "0.750"]
    assert last[-1] == tickets["verdict"].iloc[-1]


@pytest.mark.parametrize("column", ["precision", "model_commit"])
def test_the_summary_warns_of_runs_that_do_not_compare(column, runs, tickets):
    runs = runs.assign(**{column: "one"})
    assert "Warning" not in summary_text(runs, tickets)
    runs.loc[3, column] = "other"
    assert f"differ in {column} (one, other)" in summary_text(runs, tickets)
