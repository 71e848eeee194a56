"""The report, in a real browser."""

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from ruamel.yaml import YAML

from tests.support.extras import CHROMIUM, needs_chromium
from tests.support.samples import MARKUP, ODD_LABELS
from tests.support.studies import copied, plan, publish_parts
from winning_tickets.files import write_json
from winning_tickets.jobs.launch import Launch
from winning_tickets.jobs.site import Site
from winning_tickets.report.exhibits import tickets
from winning_tickets.report.provenance import config_text, provenance
from winning_tickets.steps import write_report

pytestmark = pytest.mark.xdist_group("full")


@pytest.fixture(scope="module")
def report(full, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("report"))
        write_report.main(Launch(copied(full), Site()))
    return (folder / "results/report.html").rename(folder / "alone.html")


@pytest.fixture(params=[1280, 360], ids=["laptop", "phone"])
def page(request, report):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": request.param, "height": 740}, offline=True)
        faults = []
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda asked: faults.append(asked.url))
        page.goto(report.as_uri())
        assert faults == [report.as_uri()]
        yield page


@needs_chromium
def test_the_page_opens_with_the_answer_and_fits_the_screen(page, full):
    matches = tickets.tabulate(full).query(
        "sparsest_match and method in ['one_shot', 'iterative', 'gradual']"
    )
    answer = page.locator(".headline")
    assert f"How sparse\n{matches['target_sparsity'].max():.0%}" in answer.inner_text()
    box = answer.bounding_box()
    assert box["y"] + box["height"] < page.viewport_size["height"]
    assert page.locator("section > h2").all_inner_texts() == [
        *("Data", "Baselines", "Tickets and controls", "What is pruned", "Training and errors"),
        *("Explanations", "Ensemble", "Stability", "How it was made"),
    ]

    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    # Each figure has loaded, and is shown at about the size that it was laid out for.
    scales = page.locator("img:visible").evaluate_all(
        "all => all.map(i => i.width / i.naturalWidth)"
    )
    assert len(scales) == page.locator("figure").count() == 12
    assert pd.Series(scales).between(0.95, 1.3).all()


@needs_chromium
def test_users_text_stays_text(page):
    assert page.locator("script, b, h1 + p i").count() == 0
    assert MARKUP in page.locator(".words dd").first.inner_text()
    for text in [*ODD_LABELS.values(), "<i>texts.csv"]:
        assert text in page.locator("main").inner_text()


def test_the_config_in_the_report_is_the_same_study(full_settings):
    more = {"model_training": {full_settings["models"][0]: {"warmup": 0.5}}}
    study = plan(full_settings | more)
    assert plan(YAML(typ="safe").load(config_text(study))).stages.keys() == study.stages.keys()


def test_a_study_that_prunes_nothing_has_tables_and_a_page_without_an_answer(finished, settings):
    study = copied(finished, pruning={"methods": []})
    publish_parts(study, "tickets")
    write_report.main(Launch(study, Site()))
    assert "no model is pruned" in (study.results / "report.html").read_text("utf-8")
    assert "No pruned run" in (study.results / "tables/tickets.tex").read_text()


def test_hours_are_those_of_the_study_s_own_runs(finished, settings):
    study = copied(finished, pruning={"ratios": [0.5]})
    for run in finished.runs.values():
        write_json(
            study.folder(run) / "progress.json", {"total_steps": 1, "seconds": {"cuda": 1800}}
        )
    assert provenance(study)["GPU-hours of training"] == "1.50"
