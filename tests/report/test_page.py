"""The report, in a real browser."""

import re

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from ruamel.yaml import YAML

from tests.support.extras import CHROMIUM, needs_chromium
from tests.support.samples import MARKUP, ODD_LABELS
from tests.support.studies import copied, edited, make, plan, publish_parts
from winning_tickets.analysis.judging import judge
from winning_tickets.cluster.site import Site
from winning_tickets.files import write_json
from winning_tickets.jobs.launch import Launch
from winning_tickets.plan.exhibits import exhibits_of
from winning_tickets.plan.partial import PartialStudy
from winning_tickets.report.page import write_page
from winning_tickets.report.provenance import config_text, facts
from winning_tickets.report.tables import Tables
from winning_tickets.steps import write_report

pytestmark = pytest.mark.xdist_group("full")


@pytest.fixture(scope="module")
def report(full, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("report"))
        write_report.main(Launch(copied(full), Site()))
    return (folder / "results/report.html").rename(folder / "alone.html")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def opened(browser, report, width):
    page = browser.new_page(viewport={"width": width, "height": 740}, offline=True)
    faults = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda asked: faults.append(asked.url))
    page.goto(report.absolute().as_uri())
    assert faults == [report.absolute().as_uri()]
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    return page


@pytest.fixture(params=[1280, 360], ids=["laptop", "phone"])
def page(request, browser, report):
    return opened(browser, report, request.param)


def assert_fits(page, answer):
    """The answer is on the first screen, and nothing has to be scrolled sideways."""
    first = page.locator("#answer .card")
    box = first.locator(".headline, .costs:has(div), pre").last.bounding_box()
    assert re.search(answer, first.inner_text(), re.DOTALL)
    assert box["y"] + box["height"] < page.viewport_size["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    cut = "all => all.filter(t => t.scrollWidth > t.clientWidth).map(t => t.innerText.slice(0, 99))"
    assert page.locator(".scroll").evaluate_all(cut) == []


@needs_chromium
def test_the_page_opens_with_the_answer_and_fits_the_screen(page, full):
    matches = judge(full.only_dataset).query(
        "sparsest_match and method in ['one_shot', 'iterative', 'gradual']"
    )
    removed = 1 - matches["parameters_left"].min() / matches["parent_parameters"].max()
    assert_fits(
        page, f"Use the model with.*Pruning removed {removed:.0%} of all parameters.*No faster"
    )
    assert page.locator("section > h2").all_inner_texts() == [
        *("Data", "Baselines", "Tickets and controls", "What is pruned", "Training and errors"),
        *("Explanations", "Ensemble", "Stability", "Connectivity", "How it was made"),
    ]
    # Each figure has loaded, and is shown at about the size that it was laid out for.
    scales = page.locator("img:visible").evaluate_all(
        "all => all.map(i => i.width / i.naturalWidth)"
    )
    assert len(scales) == page.locator("figure").count() == 13
    assert pd.Series(scales).between(0.95, 1.3).all()


@needs_chromium
def test_an_explanation_says_what_was_predicted_and_prints_its_shading(page):
    card = page.locator("#explanations .card").first
    assert re.search(
        r"on <i>texts.*: the unpruned model of seed 1\n(Right|Wrong)\. True: .*\. Predicted: ",
        card.inner_text(),
    )
    assert len(card.locator(".words dd").first.locator("sup:visible").all()) == 3
    page.emulate_media(media="print")
    word = card.locator(".words span").first
    assert word.evaluate("word => getComputedStyle(word).printColorAdjust") == "exact"


@needs_chromium
def test_runs_that_are_listed_twice_are_counted_once(page, full):
    runs = {point.run for point in full.points}
    counts = f"These {len(full.points)} rows are {len(runs)} runs"
    assert counts in page.locator("#tickets").inner_text()
    assert page.get_by_text("same run as").count() == len(full.points) - len(runs)


def collapse(study):
    for point in study.only_dataset.baselines:
        metrics = study.summary(point.run)
        metrics["validation"]["confusion"] = [[22, 0], [22, 0]]
        write_json(study.marker(point.run), metrics)


@needs_chromium
@pytest.mark.parametrize(
    ("fixture", "edits", "change", "answer"),
    [
        ("finished", {"seeds": [1, 2]}, None, "one seed cannot"),
        ("finished", {}, collapse, "There is no answer"),
        ("several", {"margin": 0.001}, None, "on prices.*Use the model.*(no match.*){2}"),
        ("shipped", {}, None, "times as fast"),
    ],
    ids=["partial", "collapsed", "several sets", "exports"],
)
def test_other_studies_fit_a_phone(fixture, edits, change, answer, browser, request, settings):
    study = copied(request.getfixturevalue(fixture), **edits)
    (change or str)(study)
    whole = PartialStudy(study.config, study.sources) if "seeds" in edits else study
    parts = exhibits_of(whole, "baselines", "tickets", *({"deployment"} - {*study.config.disabled}))
    write_page(Tables(whole), parts, study.results)
    for width in (390, 700):
        assert_fits(page := opened(browser, study.results / "report.html", width), answer)
    assert ("parent has collapsed" in page.locator(".card").first.inner_text()) == bool(change)


@needs_chromium
def test_several_models_fit_a_phone(browser, finished_settings, tiny_model):
    models = [*finished_settings["models"], str(tiny_model("distilbert"))]
    study = make(plan(edited(finished_settings, {"models": models, "pruning": {"ratios": [0.5]}})))
    write_page(Tables(study), exhibits_of(study, "baselines", "tickets"), study.results)
    assert_fits(opened(browser, study.results / "report.html", 390), r"distilbert\d+ on")


@needs_chromium
def test_users_text_stays_text(page):
    assert page.locator("script, b, h1 + p i").count() == 0
    page.add_style_tag(content="sup { display: none }")
    assert MARKUP in page.locator(".words dd").first.inner_text()
    for text in [*ODD_LABELS.values(), "<i>texts.csv"]:
        assert text in page.locator("main").inner_text()


def test_the_config_in_the_report_is_the_same_study(full_settings, several):
    more = {"model_training": {full_settings["models"][0]: {"warmup": 0.5}}}
    study = plan(full_settings | more)
    assert (
        plan(YAML(typ="safe").load(config_text(study))).artifacts.keys() == study.artifacts.keys()
    )
    assert (
        plan(YAML(typ="safe").load(config_text(several))).artifacts.keys()
        == several.artifacts.keys()
    )


def test_a_study_that_prunes_nothing_has_tables_and_a_page_without_an_answer(finished, settings):
    study = copied(finished, pruning={"methods": []})
    publish_parts(study, "tickets")
    write_report.main(Launch(study, Site()))
    assert "no method has pruned a model" in (study.results / "report.html").read_text("utf-8")
    assert "No pruned run" in (study.results / "tables/tickets.tex").read_text()


def test_hours_are_those_of_the_study_s_own_runs(finished, settings):
    study = copied(finished, pruning={"ratios": [0.5]})
    for run in finished.runs.values():
        write_json(
            study.folder(run) / "progress.json", {"total_steps": 1, "seconds": {"cuda": 1800}}
        )
    assert facts(study)["GPU-hours of training"] == "1.50"
