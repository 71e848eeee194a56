import csv
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib as mpl
import pytest
from hypothesis import given, strategies

from tests.support.extras import needs_latex
from tests.support.samples import ODD_LABELS
from tests.support.studies import copied, plan, publish_parts, table_of
from winning_tickets.config.sections import FORMATS
from winning_tickets.escaping import as_latex_text
from winning_tickets.plan.exhibits import EXHIBITS, wanted_parts
from winning_tickets.plan.study import Study
from winning_tickets.report.printed import PrintedTable

pytestmark = pytest.mark.xdist_group("full")


def elsewhere(study, folder, **figures):
    shutil.copytree(study.results, folder)
    return plan(
        study.config.model_dump(exclude_unset=True) | {"results": folder, "figures": figures}
    )


@pytest.fixture(scope="module")
def results(full, shipped, several, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("published"))
        publish_parts(study := copied(full, figures={"formats": "pdf"}), *wanted_parts(full))
        publish_parts(cut := elsewhere(shipped, "cut", formats=["pdf"]), "deployment", "masks")
        for folder in ("tables", "figures"):
            shutil.copytree(cut.results / folder, study.results / folder, dirs_exist_ok=True)
        # The exhibits that only such a study has.
        publish_parts(several := elsewhere(several, "several", formats=["pdf"]), "tickets")
        for name in ("learning_rates", "criteria", "transfer"):
            for path in several.results.glob(f"*/{name}.*"):
                shutil.copy(path, study.results / path.parent.name)
        return study.results.absolute()


def compiled(folder, body, options=""):
    preamble = (
        r"\usepackage{booktabs,graphicx}\graphicspath{{figures/}}\setlength\textwidth{6.75in}"
    )
    (folder / "paper.tex").write_text(
        rf"\documentclass[{options}]{{article}}{preamble}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_every_exhibit_has_the_files_that_its_rule_declares(results):
    declared = {results / file for exhibit in EXHIBITS for file in exhibit.files(["pdf"])}
    declared |= {results / f"tables/{name}.txt" for name in ("summary", "answer", "deployment")}
    declared |= {results / "tables/study.json", results / "tables/answer.json"}
    assert {*results.glob("tables/*"), *results.glob("figures/*.*")} == declared
    assert len(list(results.glob("figures/explanations/*"))) == 4 * len(
        ["pdf", "csv", "txt", "tex"]
    )
    assert (
        "from the lowest seed to the highest"
        in (results / "figures/accuracy_vs_sparsity.txt").read_text()
    )


@pytest.mark.parametrize("exhibit", EXHIBITS, ids=lambda exhibit: exhibit.name)
def test_an_exhibit_needs_nothing_that_it_does_not_wait_for(exhibit, study_with, settings):
    full = study_with(exhibit)
    study = Study(full.config.model_copy(update={"results": "results"}), full.sources)
    for artifact in {artifact.folder: artifact for artifact in exhibit.artifacts_in(full)}.values():
        study.folder(artifact).parent.mkdir(parents=True, exist_ok=True)
        study.folder(artifact).symlink_to(full.folder(artifact))
    assert not table_of(study, exhibit.name).empty


def test_fonts_are_embedded_and_none_is_of_type_3(results):
    pdfs = [path.read_bytes() for path in results.glob("figures/**/*.pdf")]
    assert {(b"/FontFile2" in pdf, b"/Type3" in pdf) for pdf in pdfs} == {(True, False)}


def test_a_label_is_no_formula_in_a_csv_and_no_markup_in_markdown(results):
    with (results / "figures/confusion.csv").open(encoding="utf-8") as file:
        labels = {row["label"] for row in csv.DictReader(file)}
    assert labels == {"'" + ODD_LABELS["negative"], ODD_LABELS["positive"]}
    _, _, *lines = (results / "tables/explanations.md").read_text("utf-8").splitlines()
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in lines} == {5}
    assert not re.search(r"(?<!\\)[<$]", "".join(lines))


@needs_latex
def test_every_table_and_figure_compiles_and_fits_a_page_of_two_columns(results):
    files = sorted(path.relative_to(results) for path in results.glob("[tf]*/**/*.tex"))
    body = "".join(rf"\input{{{file}}}\clearpage" for file in files)
    log = compiled(results, body, "twocolumn")
    assert "Overfull" not in log
    assert int(re.search(r"\((\d+) pages", log)[1]) >= len(files) > 20


@needs_latex
def test_tables_for_one_column_fit_one_and_each_set_s_figures_are_found(several, settings):
    study = elsewhere(several, "results", width="one_column", formats=["pdf"])
    publish_parts(study, "baselines", "tickets", "masks")
    files = sorted(path.relative_to(study.results) for path in study.results.glob("**/*.tex"))
    assert not [
        file for file in files if "*}" in (study.results / file).read_text().split("[tp]")[0]
    ]
    log = compiled(study.results, "".join(rf"\input{{{f}}}\clearpage" for f in files), "twocolumn")
    assert not re.search("Overfull|too large|multiply", log)
    assert Path("datasets/tags/figures/layers.tex") in files


@needs_latex
def test_a_long_table_of_any_characters_compiles_in_parts(tmp_path):
    texts = [chr(code) * 2 for code in [*range(0x180), 0x416, 0x1EDF, 0x202E, 0x597D, 0x1F600]]
    latex = PrintedTable.of({"Text": texts, "Again": texts}, "".join(texts[:128])).latex("all")
    assert latex.count("continued") == 9
    assert "too large" not in compiled(tmp_path, latex)


@given(strategies.text())
def test_no_text_leaves_a_special_character_of_latex_bare(text):
    bare = re.sub(r"\\[#$%&_{}]|\$(-|\\pm|\\times|\\downarrow|\^2)\$", "", as_latex_text(text))
    assert not set(bare) & set("#$%&_^~\n")
    assert bare.count("{") == bare.count("}")


def test_the_same_results_give_the_same_bytes_and_old_formats_go(finished, settings):
    def files():
        return {path.name: path.read_bytes() for path in study.results.glob("[tf]*/*")}

    publish_parts(study := copied(finished, figures={"formats": list(FORMATS)}), "tickets")
    first = files()
    with mpl.rc_context({"lines.linewidth": 9, "savefig.bbox": "tight", "text.usetex": True}):
        publish_parts(study, "tickets")
    assert files() == first

    narrow = study.config.figures.model_copy(update={"width": 3.0, "formats": ["svg"]})
    publish_parts(
        Study(study.config.model_copy(update={"figures": narrow}), study.sources), "tickets"
    )
    assert first.keys() - files().keys() == {
        f"accuracy_vs_sparsity.{end}" for end in ("pdf", "png")
    }
    assert b'width="216pt"' in files()["accuracy_vs_sparsity.svg"]
