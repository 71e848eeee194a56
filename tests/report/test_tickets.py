"""Verdicts and the answer, from runs whose predictions the tests lay down."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from tests.support.studies import edited, plan
from winning_tickets.files import write_json
from winning_tickets.report.answer import answer_text
from winning_tickets.report.exhibits.runs import tabulate as runs_table
from winning_tickets.report.exhibits.tickets import tabulate as tickets_table
from winning_tickets.report.summary import summary_text

ROWS = 2000
STUDY = {
    "data": {"path": "demo"},
    "pruning": {"methods": ["one_shot"], "ratios": [0.5, 0.7, 0.9], "controls": ["random_mask"]},
}


@pytest.fixture
def judged(finished, settings):
    template = finished.summary(finished.only_dataset.baselines[0].run)

    def judged(accuracy, predict=None, **edits):
        """`accuracy` and `predict` are functions of a run and a split."""
        predict = predict or (lambda run, split: predictions(split, accuracy(run, split)))
        study = plan(edited(STUDY, edits))
        for place, run in enumerate(study.runs.values()):
            size = 67e6 if run.tokens.model.name == "distilbert" else 110e6
            metrics = {"accuracy": accuracy(run, "test"), "sparsity": run.sparsity}
            metrics |= {"parameters": int(size), "parameters_left": int(size - 85e6 * run.sparsity)}
            tables = {split: predict(run, split) for split in ("validation", "test")}
            confusion, on_validation = (
                confusion_matrix(tables[s]["label"], tables[s]["prediction"]).tolist()
                for s in ("test", "validation")
            )
            metrics |= {"confusion": confusion, "steps": run.training.epochs}
            metrics |= {"validation": template["validation"] | {"confusion": on_validation}}
            write_json(study.marker(run), template | metrics)
            rows = pd.concat(tables.values())
            shuffled = rows.sample(frac=1, random_state=place)
            shuffled.to_parquet(study.folder(run) / "predictions.parquet")
        rows_by_split = {split: {"all": ROWS} for split in ("validation", "test")}
        write_json(study.marker(study.only_dataset.splits), {"rows": rows_by_split})
        runs = runs_table(study.only_dataset)
        tickets = tickets_table(study.only_dataset)
        text = summary_text(runs, tickets, study.only_dataset) + " ".join(
            answer_text(study.only_dataset, tickets).split()
        )
        return tickets.set_index(["method", "target_sparsity"]), text

    return judged


def predictions(split, accuracy):
    place = np.arange(ROWS)
    labels = place % 2
    predicted = np.where(place < round(accuracy * ROWS), labels, 1 - labels)
    ids = place + ROWS * (split == "test")
    return pd.DataFrame({"id": ids, "split": split, "label": labels, "prediction": predicted})


def holding_up_to(sparsity):
    return lambda run, _: 0.9 if run.sparsity <= sparsity else 0.85


def test_the_answer_is_the_sparsest_match_beside_distilbert(judged):
    edits = {"models": ["bert", "distilbert"], "pruning": {"models": ["bert"]}}
    tickets, text = judged(holding_up_to(0.7), **edits)
    one_shot = tickets.loc["one_shot"]
    assert one_shot["verdict"].tolist() == ["matches", "matches", "worse"]
    assert one_shot["difference"].tolist() == pytest.approx([0, 0, -0.05])
    assert one_shot["sparsest_match"].tolist() == [False, True, False]
    assert tickets["winning_ticket"].tolist() == [True, True, *[False] * 4]
    in_order = [
        "54% of the model can be removed: 50.5 million of its 110 million parameters remain",
        "(DistilBERT has 67.0 million). That is 70% of the prunable weights",
        "are 23% of this model, and all stay",
        "gets no faster",
        "Test accuracy goes from 0.900 to 0.900",
        "the test rows confirm it",
        "The method is one-shot pruning: it removes",
        "It costs 10 training steps, after the 10",
        "it is a winning ticket",
        "A random mask at this sparsity scores 0.900 and matches too",
        "At 90%, the next sparsity tried, one-shot pruning is worse",
        "Next, add 0.8 to pruning.ratios",
    ]
    assert sorted(in_order, key=text.index) == in_order
    assert f"export results/{one_shot['path'][0.7]} DIR" in text


def test_the_test_rows_have_no_say_in_the_choice(judged):
    def accuracy(run, split):
        return 0.85 if (run.sparsity, split) in [(0.7, "validation"), (0.5, "test")] else 0.9

    tickets, text = judged(accuracy)
    assert tickets.loc["one_shot", "sparsest_match"].tolist() == [True, False, False]
    assert "the test rows show a larger loss (verdict: worse), so do not rely on it" in text
    assert "The validation rows suggest, against the test rows, that 39%" in text
    assert "at 90% sparsity matches too, but is not recommended" in text
    assert "winning ticket" not in text


def test_gradual_is_never_called_a_ticket_and_its_cost_is_given(judged):
    def accuracy(run, _):
        return 0.9 if run.ramp or run.sparsity <= 0.5 else 0.85

    pruning = {"methods": ["one_shot", "gradual"], "gradual": {"epochs": 35}}
    tickets, text = judged(accuracy, pruning=pruning)
    assert set(tickets.loc["gradual", "verdict"]) == {"matches"}
    assert not tickets.loc["gradual", "winning_ticket"].any()
    assert "The method is gradual pruning" in text
    assert "It costs 35 training steps, after the 10 that" in text
    assert "it is not a lottery ticket" in text
    assert "validation rows is one-shot pruning at 50% sparsity (test verdict: matches)" in text
    assert "trained like a ticket, scores 0.850. The chosen model is clearly ahead (+5.0" in text
    assert "of gradual pruning was tried, so more may be removable. Next, add 0.95" in text


def test_a_run_that_is_rewound_late_is_no_winning_ticket(judged):
    tickets, text = judged(holding_up_to(0.9), pruning={"rewind": [0.1]})
    assert (set(tickets["verdict"]), tickets["winning_ticket"].any()) == ({"matches"}, False)
    assert "It starts from fine-tuned weights, so it is not a lottery ticket" in text


def test_one_seed_never_matches(judged):
    tickets, text = judged(holding_up_to(0.7), seeds=[1])
    assert set(tickets["verdict"]) == {"undecided", "worse"}
    assert set(tickets["interval"]) == {"rows"}
    assert "one seed cannot show a match" in text


def collapsing_on(where):
    return lambda run, split: 0.5 if (run.seed, split) == (2, where) else 0.9


def test_nothing_matches_a_parent_that_has_collapsed(judged):
    tickets, text = judged(collapsing_on("validation"))
    assert set(tickets["verdict"]) == set(tickets["validation_verdict"]) == {"undecided"}
    assert "export" not in text
    assert "the dense parent has collapsed" in text


def test_a_collapse_on_the_test_rows_spoils_their_verdict_but_not_the_choice(judged):
    tickets, text = judged(collapsing_on("test"))
    assert tickets.loc["one_shot", "sparsest_match"].tolist() == [False, False, True]
    assert set(tickets["verdict"]) == {"undecided"}
    assert "on the test rows it has collapsed" in text


def test_losing_a_rare_class_is_no_match_and_a_fall_in_its_recall_is_named(judged):
    def predict(run, split):
        place, found = np.arange(ROWS), {0: 30, 0.5: 10}.get(run.sparsity, 0)
        names = np.array(["common", "rare"])
        rare = {"label": names[1 * (place < 32)], "prediction": names[1 * (place < found)]}
        return predictions(split, 1).assign(**rare)

    tickets, text = judged(lambda *_: 0.99, predict, margin=0.05)
    assert tickets.loc["one_shot", "verdict"].tolist() == ["matches", "undecided", "undecided"]
    assert tickets.loc["one_shot", "collapsed"].tolist() == [False, True, True]
    assert "That is 50% of the prunable weights" in text
    assert "Its recall fell clearly for: rare (from 0.94 to 0.31)" in text


def test_an_answer_without_a_match_says_how_near_it_came(judged):
    _, text = judged(holding_up_to(0))
    assert "no pruned model that was tried clearly stays within 1 point (0.01)" in text
    assert "The closest to a match is one-shot pruning at 50% sparsity" in text
    assert "from the dense model is -5.0 points" in text
    assert "Next, add 0.25 to pruning.ratios" in text


def test_a_match_on_the_test_rows_alone_is_named_and_not_recommended(judged):
    def accuracy(run, split):
        return 0.85 if run.sparsity > 0.5 and split == "validation" else 0.9

    _, text = judged(accuracy)
    assert "That is 50% of the prunable weights" in text
    assert "disagree on one-shot pruning at 90% sparsity: it matches on the test rows" in text


def test_iterative_pruning_costs_all_its_rounds(judged):
    _, text = judged(holding_up_to(0.9), pruning={"methods": ["iterative"], "controls": []})
    assert "It costs 30 training steps in 3 runs" in text
    assert "No random mask has been tried at this sparsity. Add random_mask" in text


def test_the_seeds_that_the_answer_asks_for_do_decide_it(judged):
    def accuracy(run, _):
        return 0.9 - (run.sparsity > 0) * [0.008, 0.002, -0.004][run.seed % 3]

    tickets, text = judged(accuracy)
    assert tickets["validation_verdict"].iloc[0] == "undecided"
    seeds = int(re.search(r"Next, use (\d+) seeds in place of 3:", text)[1])
    tickets, _ = judged(accuracy, seeds=list(range(1, seeds + 1)))
    assert (tickets["validation_verdict"].iloc[0], seeds < 7) == ("matches", True)


def test_where_seeds_cannot_decide_it_the_answer_asks_for_rows(judged):
    _, text = judged(lambda run, _: 0.892 if run.sparsity else 0.9)
    assert "Next, hold out about 6,000 validation rows in place of 2,000" in text


def test_an_equally_sparse_match_on_the_test_rows_is_named_beside_an_undecided_answer(judged):
    def accuracy(run, split):
        is_behind = run.sparsity and bool(run.ramp) == (split == "validation")
        return 0.892 if is_behind else 0.9

    _, text = judged(accuracy, pruning={"methods": ["one_shot", "gradual"], "ratios": [0.5]})
    assert "The method is one-shot pruning" in text
    assert "disagree on gradual pruning at 50% sparsity: it matches on the test rows" in text


def test_the_random_mask_that_is_quoted_is_rewound_as_the_answer_s_model_is(judged):
    def accuracy(run, _):
        return 0.9 if run.start_run or not run.mask else 0.85

    _, text = judged(accuracy, pruning={"rewind": [0, 1]})
    assert "one-shot pruning (not rewound)" in text
    assert "A random mask at this sparsity scores 0.900 and matches too" in text


def test_a_structured_match_is_named_beside_a_ticket_that_is_no_faster(judged):
    _, text = judged(holding_up_to(0.7), pruning={"methods": ["one_shot", "structured"]})
    assert "For a faster one, structured pruning at 70% sparsity matches" in text


def test_the_answer_says_which_criterion_leads_and_whom_it_beats(judged):
    def accuracy(run, _):
        return 0.85 if "wanda" in run.name else 0.9 - 0.0005 * ("taylor" not in run.name)

    _, text = judged(accuracy, pruning={"criteria": ["magnitude", "wanda", "taylor"]})
    assert "Taylor has the highest test score at 90% sparsity (0.900)" in text
    assert "It is clearly better than Wanda, but not than the rest" in text
