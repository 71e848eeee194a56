"""Every figure, with one model and with five, from the narrowest sheet to the usual one."""

from itertools import combinations

import pandas as pd
import pytest

from tests.support.figures import drawn_texts, faults, plotted
from winning_tickets.errors import UserError
from winning_tickets.report.exhibits import confusion, maker, training_curves
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import figure_style, rendered
from winning_tickets.study.config import Figures
from winning_tickets.study.exhibits import EXHIBITS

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


def table_of(study, exhibit, models):
    table = maker(exhibit).tabulate(study)
    if exhibit.folder:
        return table[table["figure"] == table["figure"].iloc[models]]
    return of_five_models(table) if models == 5 else table


@pytest.mark.parametrize(("models", "settings"), CASES.values(), ids=CASES)
@pytest.mark.parametrize("name", FIGURES)
def test_no_text_overlaps_or_is_cut_off(name, models, settings, study_with, monkeypatch):
    settings, table = (
        Figures(**settings),
        table_of(study_with(FIGURES[name]), FIGURES[name], models),
    )
    with figure_style(settings):
        sheet = Sheet(settings, "Partial: 100 of 1,000 runs have finished.")
        figure = maker(FIGURES[name]).plot(table, sheet).figure
        texts = drawn_texts(figure, monkeypatch)
    assert figure.get_figwidth() == settings.width
    assert faults(figure, texts) == []
    assert not [text for text, _ in texts if any(key in text for key in ("one_shot", "as_typed"))]


def test_text_that_is_in_the_way_is_found(full, monkeypatch):
    figure = plotted(training_curves, training_curves.tabulate(full)).figure
    for place in (0.5, 0.51, 0.99):
        figure.text(place, 0.5, f"at {place}")
    assert {"at 0.99", ("at 0.5", "at 0.51")} <= {*faults(figure, drawn_texts(figure, monkeypatch))}


def test_of_many_classes_those_that_are_missed_most_are_shown(full, monkeypatch):
    first = confusion.tabulate(full).iloc[0].to_dict()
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
    table = confusion.tabulate(full).head(4).assign(model="\u597d")
    with pytest.raises(UserError, match="there is no font No-Such"):
        plotted(confusion, table, font="No-Such")
    with figure_style(settings := Figures(font="STIXGeneral")):
        assert b"STIXGeneral" in rendered(confusion.plot(table, Sheet(settings)).figure, "pdf")
    assert "font lacks \u597d" in caplog.text
