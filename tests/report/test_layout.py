"""Every figure, with one model and with five, from the narrowest sheet to the usual one."""

from itertools import combinations

import pandas as pd
import pytest

from tests.support.figures import drawn_texts, faults, plotted
from tests.support.studies import table_of
from winning_tickets.config.sections import Figures
from winning_tickets.errors import UserError
from winning_tickets.plan.exhibits import EXHIBITS
from winning_tickets.report.exhibits import accuracy_vs_sparsity, confusion, maker, training_curves
from winning_tickets.report.publish import plotted_to_fit
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import figure_bytes, figure_style

pytestmark = pytest.mark.xdist_group("full")

FIGURES = {exhibit.name: exhibit for exhibit in EXHIBITS if exhibit.figure}
MODELS = ["bert", "roberta", "distilbert", "lab/" + "a-very-long-name-" * 4, "./$my_{$ <model>"]
CASES = {
    "one model, the narrowest": (1, {"width": 2.92, "font_size": 10}),
    "one model, two columns": (1, {}),
    "five models, one column": (5, {"width": "one_column"}),
}


def of_five_models(table):
    if "other_model" in table:
        pairs = combinations(MODELS, 2)
        return pd.concat(
            [table.assign(model=a, other_model=b) for a, b in pairs], ignore_index=True
        )
    own = table[table["model"].notna()]
    parts = [*(own.assign(model=model) for model in MODELS), table.drop(own.index)]
    table = pd.concat(parts, ignore_index=True)
    return table.assign(best_member=table.index == 0)


def rows_of(study, exhibit, models):
    table = table_of(study, exhibit.name)
    if exhibit.folder:
        return table[table["figure"] == table["figure"].iloc[models]]
    return of_five_models(table) if models == 5 else table


@pytest.mark.parametrize(("models", "settings"), CASES.values(), ids=CASES)
@pytest.mark.parametrize("name", FIGURES)
def test_no_text_overlaps_or_is_cut_off(name, models, settings, study_with, monkeypatch):
    settings, table = (
        Figures(**settings),
        rows_of(study_with(FIGURES[name]), FIGURES[name], models),
    )
    with figure_style(settings):
        sheet = Sheet(settings, "Partial: 100 of 1,000 runs have finished.")
        figure = maker(FIGURES[name]).plot(table, sheet).figure
        texts = drawn_texts(figure, monkeypatch)
    assert figure.get_figwidth() == settings.width
    assert faults(figure, texts) == []
    assert not [text for text, _ in texts if any(key in text for key in ("one_shot", "as_typed"))]


def test_text_that_is_in_the_way_is_found(full, monkeypatch):
    figure = plotted(training_curves, training_curves.tabulate(full.only_dataset)).figure
    for place in (0.5, 0.51, 0.99):
        figure.text(place, 0.5, f"at {place}")
    assert {"at 0.99", ("at 0.5", "at 0.51")} <= {*faults(figure, drawn_texts(figure, monkeypatch))}


def test_of_many_classes_those_that_are_missed_most_are_shown(full, monkeypatch):
    first = confusion.tabulate(full.only_dataset).iloc[0].to_dict()
    table = pd.DataFrame(
        first
        | {"label": f"class {a}", "prediction": f"class {b}", "share": 1 - a / 40 if a == b else 0}
        for a in range(40)
        for b in range(40)
    )
    plot = plotted(confusion, table, width="one_column")
    assert set(plot.data["label"]) == {f"class {n}" for n in range(28, 40)}
    assert "Of 40 classes, the 12 that are missed most" in plot.caption
    assert faults(plot.figure, drawn_texts(plot.figure, monkeypatch)) == []


def test_a_font_that_is_missing_or_lacks_a_letter_is_named(full, caplog):
    table = confusion.tabulate(full.only_dataset).head(4).assign(model="\u597d")
    with pytest.raises(UserError, match="there is no font No-Such"):
        plotted(confusion, table, font="No-Such")
    with figure_style(settings := Figures(font="STIXGeneral")):
        assert b"STIXGeneral" in figure_bytes(confusion.plot(table, Sheet(settings)).figure, "pdf")
    assert "font lacks \u597d" in caplog.text


def main_figure(study, **settings):
    table = table_of(study, "accuracy_vs_sparsity")
    return table, plotted(accuracy_vs_sparsity, table, **settings).figure


def test_the_main_figure_spans_the_sparsities_tried_and_no_bar_hides_another(full):
    table, figure = main_figure(full)
    (axes,) = figure.axes
    assert (list(axes.get_xticks()), axes.get_xlim()[0] > 0.4) == ([0.5, 0.8], True)
    places = [line[0, 0] for bars in axes.collections for line in bars.get_segments()]
    assert len(set(places)) == len(places) == (table["target_sparsity"] > 0).sum()
    legend = {text.get_text() for text in figure.legends[0].get_texts()}
    assert {verdict.capitalize() for verdict in table["verdict"].dropna()} < legend


@pytest.mark.parametrize(("score", "is_drawn"), [(0.5, False), (0.89, True)])
def test_the_trivial_score_is_drawn_only_where_it_is_near(score, is_drawn, full):
    table = table_of(full, "accuracy_vs_sparsity")
    assert set(table["trivial_score"]) == {0.5}
    table = table.assign(score=0.95, min=0.9, max=1, margin=0.01, trivial_score=score)
    legend = plotted(accuracy_vs_sparsity, table).figure.legends[0].get_texts()
    assert ("Constant answer" in [text.get_text() for text in legend]) == is_drawn


@pytest.mark.parametrize("titles", [True, False])
def test_the_title_names_the_data_and_can_be_turned_off(titles, full, monkeypatch):
    texts = drawn_texts(main_figure(full, titles=titles)[1], monkeypatch)
    assert any("on <i>texts" in text for text, _ in texts) == titles


def test_several_data_sets_get_a_panel_each_with_its_own_metric(several, monkeypatch):
    _, figure = main_figure(several)
    labels = [" ".join(axes.get_ylabel().split()) for axes in figure.axes]
    assert labels == ["Test accuracy", "Test Pearson's r", "Test macro-F1"]
    assert faults(figure, drawn_texts(figure, monkeypatch)) == []


def test_a_figure_that_is_too_tall_for_a_page_gets_a_smaller_font(full):
    exhibit, narrow = FIGURES["training_curves"], Figures(width="one_column")
    table = table_of(full, exhibit.name)
    plot, fitted = plotted_to_fit(exhibit, table, narrow, "")
    assert plotted(training_curves, table, width="one_column").figure.get_figheight() > 9
    assert (plot.figure.get_figheight() < 8, fitted.font_size < 8) == (True, True)


def test_the_training_loss_has_points_within_epochs_that_average_to_theirs(finished):
    table = table_of(finished, "training_curves").query("method == 'dense'")
    assert table["interval_loss"].count() > 5 * table["train_loss"].count()
    by_epoch = table.groupby("epoch")[["interval_loss", "train_loss"]].mean()
    assert by_epoch["interval_loss"].tolist() == pytest.approx(by_epoch["train_loss"], abs=0.02)
