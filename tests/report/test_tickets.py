"""Verdicts and the answer, from runs whose predictions the tests lay down."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from tests.support.studies import answer_of, edited, plan, publish_parts, table_of
from winning_tickets.analysis.judging import judge
from winning_tickets.config.data import SPLITS
from winning_tickets.files import write_json

ROWS = 2000
STUDY = {
    "data": {"path": "demo"},
    "pruning": {"methods": ["one_shot"], "ratios": [0.5, 0.7, 0.9], "controls": ["random_mask"]},
}


@pytest.fixture
def judged(finished, settings):
    template = finished.summary(finished.only_dataset.baselines[0].run)

    def judged(accuracy, predict=None, noticed=(), rise=0, bag=None, **edits):
        """`accuracy` and `predict` are functions of a run and a split. `bag` is an accuracy."""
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
            last = accuracy(run, "validation")
            validated = {"confusion": on_validation, "accuracy": last, "rows": ROWS}
            metrics |= {"validation": template["validation"] | validated}
            write_json(study.marker(run), template | metrics)
            rows = pd.concat(tables.values())
            shuffled = rows.sample(frac=1, random_state=place)
            shuffled.to_parquet(study.folder(run) / "predictions.parquet")
            history = pd.DataFrame({"validation_accuracy": [last - rise, 0.5, last]})
            history.to_csv(study.folder(run) / "history.csv")
        for made in study.only_dataset.analyses.bags_of_words.values() if bag else []:
            write_json(study.marker(made), {"score": bag, "megabytes": 4, "classes": ["0", "1"]})
            predictions("test", bag).to_parquet(study.folder(made) / "predictions.parquet")
        sizes = {split: {"0": ROWS // 2, "1": ROWS // 2} for split in SPLITS}
        write_json(
            study.marker(study.only_dataset.splits),
            {"rows": sizes, "classes": ["0", "1"]} | dict(noticed),
        )
        tickets, (text, command) = judge(study.only_dataset), answer_of(study, "tickets")
        text = " ".join([text, *command])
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


def test_the_answer_is_the_sparsest_match(judged):
    edits = {"models": ["bert", "distilbert"], "pruning": {"models": ["bert"]}}
    tickets, text = judged(holding_up_to(0.7), **edits)
    one_shot = tickets.loc["one_shot"]
    assert one_shot["verdict"].tolist() == ["matches", "matches", "worse"]
    assert one_shot["difference"].tolist() == pytest.approx([0, 0, -0.05])
    assert one_shot["sparsest_match"].tolist() == [False, True, False]
    assert tickets["winning_ticket"].tolist() == [True, True, *[False] * 4]
    in_order = [
        "Answer for BERT on the demo's tweets:",
        "Use the model with 70% of its layers' weights set to zero (one-shot).",
        "Test accuracy: 0.900 against the dense model's 0.900.",
        "Those are one seed's. Over all 3, the gain is +0.0 points",
        "It is shown to lose less than the margin of 1 point.",
        "Size: 440 MB as before. Pruning removed 54% of all parameters, embeddings counted.",
        "Speed: No faster",
        "This file is seed 1, the best of 3",
        "The nearest miss is one-shot at 90%. On the validation rows it is worse: -5.0 points",
        "Next, add 0.8 to pruning.ratios",
        "Lottery tickets: they match up to 70% sparsity",
        "One-shot at 70% is not shown to beat the random mask",
        f"export results/{one_shot['path'][0.7]} DIR --format torch",
    ]
    assert sorted(in_order, key=text.index) == in_order


def test_of_several_models_the_answer_is_the_best_that_has_a_match(judged):
    def accuracy(run, _):
        dense = {"bert": 0.85, "roberta": 0.95, "distilbert": 0.9}[run.tokens.model.name]
        return 0.7 if run.sparsity and dense == 0.95 else dense

    _, text = judged(accuracy, models=["bert", "roberta", "distilbert"])
    assert text.startswith("Answer for DistilBERT")
    assert re.search(r"BERT on the demo's tweets One-shot, 90%.* RoBERTa .* no match export", text)
    assert "export results/runs/distilbert/" in text


def test_warnings_stand_beside_the_score_within_200_words(judged):
    noticed = {"noticed": {"test_equal_to_validation": 500, "test_like_training": 300}}
    pruning = {"criteria": ["magnitude", "wanda", "taylor"], "methods": ["one_shot", "iterative"]}
    _, text = judged(holding_up_to(0.7), noticed=noticed, pruning=pruning)
    assert re.search(r"point\. - Warning: 500 of 2,000 .* - Warning: 300 of .* - Size", text)
    assert ("nearest miss" in text, "random mask" in text) == (False, True)


def test_the_test_rows_have_no_say_in_the_choice(judged):
    def accuracy(run, split):
        return 0.85 if (run.sparsity, split) in [(0.7, "validation"), (0.5, "test")] else 0.9

    tickets, text = judged(accuracy)
    assert tickets.loc["one_shot", "sparsest_match"].tolist() == [True, False, False]
    assert "Keep the dense model. The validation rows chose the model with 50%" in text
    assert ("on the test rows it is worse" in text, "export" in text) == (True, False)
    assert "pruning.ratios" not in text


def test_gradual_is_never_called_a_ticket(judged):
    def accuracy(run, _):
        return 0.9 if run.ramp or run.sparsity <= 0.5 else 0.85

    pruning = {"methods": ["one_shot", "gradual"], "gradual": {"epochs": 35}}
    tickets, text = judged(accuracy, pruning=pruning)
    assert set(tickets.loc["gradual", "verdict"]) == {"matches"}
    assert not tickets.loc["gradual", "winning_ticket"].any()
    assert "90% of its layers' weights set to zero (gradual)" in text
    assert "Lottery tickets: they match up to 50% sparsity" in text
    assert "Next, add 0.95" in text


def test_a_run_that_is_rewound_late_is_no_winning_ticket(judged):
    tickets, text = judged(holding_up_to(0.9), pruning={"rewind": [0.1]})
    assert (set(tickets["verdict"]), tickets["winning_ticket"].any()) == ({"matches"}, False)
    assert "Lottery" not in text


def test_one_seed_never_matches(judged):
    tickets, text = judged(holding_up_to(0.7), seeds=[1])
    assert set(tickets["verdict"]) == {"undecided", "worse"}
    assert set(tickets["interval"]) == {"rows"}
    assert "one seed cannot show a match" in text
    assert "In this seed, one-shot at 50% has +0.0 points over the random mask" in text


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
    assert "Use the model with 50%" in text
    assert "Warning: its recall fell clearly for rare (from 0.94 to 0.31)" in text


def test_an_answer_without_a_match_says_how_near_it_came(judged):
    _, text = judged(holding_up_to(0))
    assert "even the least pruned is not shown to lose less than the margin of 1 point" in text
    assert "one-shot at 50%. On the validation rows it is worse: -5.0 points" in text
    assert "is not shown to match. One-shot at 50% is not shown to beat the random mask" in text
    assert "Next, add 0.25 to pruning.ratios" in text


def test_a_match_on_the_test_rows_alone_is_named_and_not_recommended(judged):
    def accuracy(run, split):
        return 0.85 if run.sparsity > 0.5 and split == "validation" else 0.9

    _, text = judged(accuracy)
    assert "Use the model with 50%" in text
    assert "On the validation rows, which alone choose, it is worse" in text


def test_a_missing_control_is_named(judged):
    _, text = judged(holding_up_to(0.9), pruning={"methods": ["iterative"], "controls": []})
    assert "(iterative)" in text
    assert "No random mask was tried" in text


def test_the_seeds_that_the_answer_asks_for_do_decide_it(judged):
    def accuracy(run, _):
        return 0.9 - (run.sparsity > 0) * [0.008, 0.002, -0.004][run.seed % 3]

    tickets, text = judged(accuracy)
    assert tickets["validation_verdict"].iloc[0] == "undecided"
    seeds = int(re.search(r"If that held, (\d+) seeds would decide", text)[1])
    tickets, _ = judged(accuracy, seeds=list(range(1, seeds + 1)))
    assert (tickets["validation_verdict"].iloc[0], seeds < 7) == ("matches", True)


def test_where_seeds_cannot_decide_it_the_answer_asks_for_rows(judged):
    _, text = judged(lambda run, _: 0.892 if run.sparsity else 0.9)
    assert "If that held, about 6,000 validation rows would decide it" in text


def test_a_ticket_is_held_to_the_random_mask_of_its_own_rewind(judged):
    def accuracy(run, _):
        return 0.85 if run.name.startswith("random_mask") and not run.start_run else 0.9

    _, text = judged(accuracy, pruning={"rewind": [0, 1]})
    assert "One-shot at 90% beats the random mask: +5.0 points" in text


def test_a_cut_model_goes_before_a_ticket_and_each_has_its_own_control(judged):
    def accuracy(run, _):
        return 0.85 if run.sparsity > 0.7 or run.name.startswith("fewer_layers") else 0.9

    pruning = {"methods": ["one_shot", "structured"], "controls": ["fewer_layers", "random_mask"]}
    _, text = judged(accuracy, pruning=pruning)
    assert re.search(r"cut out \(structured\).*About 202 MB instead of 440.*Speed: Faster", text)
    assert text.endswith("--format onnx")
    assert "One-shot at 70% is not shown to beat the random mask" in text
    controls = table_of(plan(edited(STUDY, {"pruning": pruning})), "controls")
    leads = controls.query("target_sparsity == 0.5")[["method", "control", "lead"]]
    assert leads.to_numpy().tolist() == [
        ["one_shot", "random_mask", ""],
        ["structured", "fewer_layers", "ahead"],
    ]


def test_the_answer_says_which_criterion_leads_and_whom_it_beats(judged):
    def accuracy(run, _):
        return 0.85 if "wanda" in run.name else 0.9 - 0.0005 * ("taylor" not in run.name)

    _, text = judged(accuracy, pruning={"criteria": ["magnitude", "wanda", "taylor"]})
    assert "Taylor leads at the highest sparsity, clearly ahead of Wanda." in text


def test_a_ticket_without_a_random_mask_of_its_own_sparsity_borrows_the_comparison(judged):
    pruning = {"methods": ["one_shot", "iterative"], "iterative": {"rate": 0.8, "rounds": 2}}
    _, text = judged(holding_up_to(0.99), pruning=pruning)
    assert "they match up to 96% sparsity" in text
    assert "One-shot at 90% is not shown to beat the random mask" in text


def test_models_with_one_last_name_are_told_apart(judged):
    _, text = judged(holding_up_to(0.7), models=["one/model", "other/model"])
    assert ("one/model on" in text, "other/model on" in text) == (True, True)


def test_many_classes_whose_recall_fell_are_counted(judged):
    def predict(run, split):
        labels = np.where(np.arange(ROWS) < 480, 1 + np.arange(ROWS) % 12, 0)
        missed = (np.arange(ROWS) < 240) & (run.sparsity > 0)
        return predictions(split, 1).assign(label=labels, prediction=np.where(missed, 0, labels))

    _, text = judged(lambda *_: 0.9, predict, margin=0.2)
    assert "(from 1.00 to 0.50), and for 11 more." in text


@pytest.mark.parametrize(
    ("bag", "said"), [(0.88, None), (0.899, "does not clearly beat"), (0.92, "loses to")]
)
def test_the_answer_says_where_a_bag_of_words_is_not_clearly_beaten(bag, said, judged):
    _, text = judged(holding_up_to(0.7), bag=bag)
    assert (f"{said} a bag of words ({bag:.3f}," in text) if said else "bag of" not in text


@pytest.mark.parametrize(
    ("rise", "edits", "key"),
    [
        (0.006, {}, None),
        (0.02, {}, "training.epochs"),
        (0.02, {"seeds": [1], "pruning": {"training": {"epochs": 3}}}, "pruning.training.epochs"),
        (0.02, {"model_training": {"bert": {"epochs": 3}}}, "model_training.bert.epochs"),
    ],
)
def test_the_answer_says_where_the_parent_was_still_learning(rise, edits, key, judged):
    _, text = judged(holding_up_to(0.7), rise=rise, **edits)
    assert (
        (f"+2.0 points in its last epoch), which flatters pruning: raise {key}." in text)
        if key
        else "still learning" not in text
    )


def test_the_bag_of_words_is_held_to_the_baseline_that_had_its_rows(judged):
    edits = {"pruning": {"train_fraction": 0.1}}
    _, text = judged(lambda run, _: 0.9 if run.train_fraction == 1 else 0.8, bag=0.85, **edits)
    assert "bag of" not in text


def test_the_other_models_have_their_doubts_in_the_table(judged):
    _, text = judged(holding_up_to(0.7), rise=0.02, bag=0.9, models=["bert", "distilbert"])
    assert text.count("still learning, bag of words not beaten") == 2


def test_captions_explain_a_large_loss_that_is_undecided(judged):
    def accuracy(run, _):
        return {0: 0.9, 0.9: 0.6 + 0.2 * (run.seed == 1)}.get(run.sparsity, 0.8)

    tickets, _ = judged(accuracy, seeds=[1, 2])
    assert tickets.loc["one_shot", "verdict"].tolist() == ["worse", "worse", "undecided"]
    study = plan(edited(STUDY, {"seeds": [1, 2]}))
    publish_parts(study, "tickets")
    for file in ("tables/main.md", "tables/tickets.md", "figures/accuracy_vs_sparsity.txt"):
        assert "stays undecided. One-shot, 90% loses 20.0 (" in (study.results / file).read_text()
