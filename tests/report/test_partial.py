"""Tables, figures and the report of a study that has not finished."""

import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support.studies import copied, run_of, table_of, write_yaml
from winning_tickets.errors import UserError
from winning_tickets.files.locks import holding_results
from winning_tickets.plan.exhibits import PARTS, exhibits_of
from winning_tickets.plan.partial import PartialStudy
from winning_tickets.report.exhibits import maker
from winning_tickets.report.partial import publish_partial

pytestmark = pytest.mark.xdist_group("full")


def unfinish(study, runs):
    """With all that needs them."""
    gone = {run.folder for run in runs}
    for folder, artifact in study.artifacts.items():
        if gone & {folder, *(made.folder for made in artifact.inputs)}:
            gone.add(folder)
            study.marker(artifact).unlink(missing_ok=True)


def test_all_that_is_drawn_from_some_runs_says_so(finished, settings):
    study = copied(finished)
    unfinish(study, [run_of(study, "one_shot", 0.8)])
    publish_partial(study)

    root = study.results / "partial"
    shown = pd.read_csv(root / "figures/accuracy_vs_sparsity.csv")
    assert shown.query("target_sparsity == 0.8")["method"].tolist() == ["iterative"]
    read = [
        path
        for path in root.rglob("*.*")
        if path.suffix not in (".csv", ".json") and path.stem != "answer"
    ]
    assert {"Partial: 4 of 6 runs" in path.read_text("utf-8") for path in read} == {True}
    assert "Answer so far" in (root / "tables/answer.txt").read_text()
    assert not [*study.results.glob("figures"), *study.results.glob(".current")]


def test_the_command_needs_no_snakemake_and_no_lock(finished, settings):
    study = copied(finished)
    unfinish(study, [run_of(study, "one_shot", 0.8)])
    write_yaml(Path("config.yaml"), study.config.model_dump(exclude_unset=True))
    code = "import sys; sys.modules['snakemake'] = None; from winning_tickets.cli import app; app()"
    with holding_results(study.results):
        output = subprocess.check_output([sys.executable, "-c", code, "partial"], text=True)
    assert "Partial: 4 of 6 runs have finished" in output
    assert "results/partial/report.html" in output
    assert Path("results/partial/report.html").exists()


def test_before_any_run_has_finished_it_says_so(finished, settings):
    with pytest.raises(UserError, match="No run of this config has finished"):
        publish_partial(copied(finished, seeds=[7]))


@pytest.mark.parametrize("seed", range(4))
def test_whichever_runs_are_missing_the_tables_count_only_the_others(seed, full, settings):
    study = copied(full)
    unfinish(study, random.Random(seed).sample(list(study.runs.values()), 2 + 3 * seed))
    so_far, tables = PartialStudy(study.config, study.sources), {}
    for exhibit in exhibits_of(so_far, *PARTS):
        if so_far.has(*exhibit.artifacts_in(so_far)):
            tables[exhibit.name] = table = table_of(so_far, exhibit.name)
            assert not exhibit.table or maker(exhibit).printed(table).caption
    runs = tables["runs"]
    assert set(runs["parent"].dropna()) <= set(runs["path"]) < set(study.runs)
    assert tables["tickets"]["seeds"].sum() == runs["parent"].notna().sum()
