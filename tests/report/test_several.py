"""The tables of a study with several data sets, criteria, transfer and learning rates."""

import re
import shutil

import pandas as pd
import pytest

from tests.support.command import command
from tests.support.studies import copied, plan, publish_parts, write_yaml
from winning_tickets.analysis.paired import answers, compare
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.report import partial

pytestmark = pytest.mark.xdist_group("full")

METRICS = {"moods": "accuracy", "prices": "pearson", "tags": "macro_f1"}


def table(study, name):
    return pd.read_csv(study.results / f"tables/{name}.csv")


def paired(study, one, other):
    task = StoredRun.open(study.results / one["path"].iloc[0]).task
    sides = ([answers(study.results / p, "test") for p in side["path"]] for side in (one, other))
    return pytest.approx(compare(*sides, task))


def test_each_set_is_judged_by_its_own_metric_margin_and_parent(several):
    runs, tickets = table(several, "runs"), table(several, "tickets")
    assert tickets.groupby("dataset")["metric"].first().to_dict() == METRICS
    assert tickets.groupby("dataset")["margin"].first().tolist() == [0.2, 0.3, 0.2]
    assert tickets.groupby("dataset").size().tolist() == [3 + 1 + 2] * 3
    datasets = runs.drop_duplicates("path").set_index("path")["dataset"]
    pruned = runs.dropna(subset="parent")
    assert pruned["parent"].map(datasets).equals(pruned["dataset"])


def test_criteria_are_compared_pair_by_pair_by_the_bounds_of_verdicts(several):
    runs, pairs = table(several, "runs").query("dataset == mask_from"), table(several, "criteria")
    assert pairs.groupby("dataset").size().tolist() == [3] * 3
    for row in pairs.itertuples():
        own = runs[runs["dataset"] == row.dataset]
        sides = (own[own["criterion"] == name] for name in (row.criterion, row.other_criterion))
        assert (row.difference, row.lower, row.upper) == paired(several, *sides)
        assert pd.isna(row.winner) == (row.lower <= 0 <= row.upper)


def test_a_transfer_has_the_other_set_s_mask_and_is_held_to_parent_and_ticket(several):
    runs, cells = table(several, "runs"), table(several, "transfer")
    assert len(cells.drop_duplicates(["dataset", "mask_from"])) == len(cells) == 9
    tickets = (
        runs[runs["criterion"] == "magnitude"].set_index(["dataset", "mask_from"]).sort_index()
    )
    for row in cells.query("dataset != mask_from").itertuples():
        moved, own = (tickets.loc[row.dataset, source] for source in (row.mask_from, row.dataset))
        parents = runs[(runs["dataset"] == row.dataset) & (runs["method"] == "dense")]
        assert (row.difference, row.lower, row.upper) == paired(several, moved, parents)
        assert (row.own_difference, row.own_lower, row.own_upper) == paired(several, moved, own)
        masks = [
            [(several.results / path / "mask.safetensors").read_bytes() for path in side["path"]]
            for side in (moved, tickets.loc[row.mask_from, row.mask_from], own)
        ]
        assert masks[0] == masks[1] != masks[2]
        stored = StoredRun.open(several.results / moved["path"].iloc[0])
        assert stored.parent == several.results / parents["path"].iloc[0]


def test_no_transfer_is_an_answer_or_a_line_of_the_main_figure(several):
    answer = (several.results / "tables/answer.txt").read_text()
    prose, table, command = answer.split("\n\n")
    assert set(re.findall(r" on (\w+) ", table)) == set(METRICS)
    assert (len(prose.split()) <= 200, command.count("winning-tickets")) == (True, 1)
    assert not re.search("transfer|mask from", answer)
    drawn = pd.read_csv(several.results / "figures/accuracy_vs_sparsity.csv").dropna(
        subset="verdict"
    )
    assert drawn["mask_from"].equals(drawn["dataset"])


def test_the_main_table_has_a_column_for_each_set_with_verdicts_and_the_best_in_bold(several):
    lines = (several.results / "tables/main.md").read_text().splitlines()[2:]
    header, _, _, dense, _, _, *rows = (
        [c.strip() for c in line.split("|")[1:-1]] for line in lines
    )
    assert header[:4] == ["Method", "moods (accuracy)", "prices (Pearson's r)", "tags (macro-F1)"]
    assert [dense[0], rows[1][0], rows[3][0]] == ["Dense parent", "One-shot, Taylor", "Random mask"]
    tickets = table(several, "tickets").query("dataset == mask_from")
    for column, (_, own) in enumerate(tickets.groupby("dataset"), start=1):
        for row, ticket in zip(rows, own.itertuples(), strict=True):
            mark = {"matches": "=", "undecided": "?", "worse": "\u2193"}[ticket.verdict]
            is_best = ticket.score == pytest.approx(own["score"].max())
            assert re.fullmatch(rf"{100 * ticket.score:.1f} . \S+ [{mark}]", row[column].strip("*"))
            assert row[column].startswith("**") == is_best
    assert r"\textbf{" in (several.results / "tables/main.tex").read_text()


def test_the_table_of_rates_has_no_test_score_and_losers_are_in_no_other(several):
    rates = table(several, "learning_rates")
    assert rates[["chosen", "diverged"]].to_numpy().tolist() == [[0, 0], [1, 0], [0, 1]]
    scores = [name for name in rates.select_dtypes(float) if name != "learning_rate"]
    assert scores == ["validation_score", "validation_min", "validation_max"]
    baselines = table(several, "baselines")
    assert baselines["validation_score"][0] == rates["validation_score"][1]
    assert (
        table(several, "runs").query("target_sparsity == 0").groupby("dataset").size() == 4
    ).all()


def test_each_set_has_its_own_figures_and_one_set_alone_has_the_plain_paths(several, settings):
    study = copied(several)
    publish_parts(study, "masks")
    assert len(list(study.results.glob("datasets/*/figures/layers.svg"))) == 3
    assert set(table(study, "overlap")["other_criterion"].dropna()) == set(study.criteria)

    shutil.rmtree("results")
    shutil.copytree(several.results, "results")
    config = study.config.model_dump(exclude_unset=True)
    config["datasets"] = {"prices": config["datasets"]["prices"]}
    write_yaml(study.results.absolute().parent / "config.yaml", config)
    assert "0 to do" in command("status")
    assert "tables/transfer.csv" in command("clean")
    publish_parts(alone := plan(config), "tickets")
    assert not {"dataset", "mask_from"} & set(table(alone, "runs"))
    assert (alone.results / "figures/accuracy_vs_sparsity.svg").exists()


@pytest.mark.parametrize("missing", ["a set", "a seed's criterion", "own tickets", "a rate"])
def test_partial_results_show_what_is_there(missing, several, settings, monkeypatch):
    monkeypatch.setattr(partial, "wanted_parts", lambda _: ["baselines", "tickets"])
    study = copied(several, figures={"formats": ["svg"]}, seeds=[1, 2])
    moods, prices, _ = study.datasets
    gone = {
        "a set": moods.runs.values(),
        "a seed's criterion": [p.run for p in prices.points if p.series.criterion == "taylor"][:1],
        "own tickets": [p.run for p in study.points if p.has_own_mask],
        "a rate": list(moods.runs.values())[:1],
    }[missing]
    for run in gone:
        shutil.rmtree(study.folder(run))
    text = partial.publish_partial(type(study)(study.config, study.sources))
    runs = pd.read_csv("results/partial/tables/runs.csv")
    assert set(runs["dataset"]) == set(METRICS) - ({"moods"} if missing == "a set" else set())
    assert not set(runs["path"]) & {run.folder for run in gone}
    assert ("rate is not chosen yet" in text) == (missing in ("a set", "a rate"))
