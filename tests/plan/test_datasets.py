"""Planning several data sets, and lists of learning rates."""

import pytest

from tests.support.command import command, refusal
from tests.support.studies import edited, make, make_all_rates, plan, prepare, write_yaml
from winning_tickets.errors import UserError
from winning_tickets.files import write_json
from winning_tickets.plan.warnings import study_warnings

DEMO = {"data": {"path": "demo"}}


def as_sets(settings, **more):
    own = {key: settings[key] for key in ("data", "split", "training")}
    return {k: v for k, v in settings.items() if k not in own} | {"datasets": {"a": own, **more}}


def with_rates(settings, *rates):
    return plan(edited(settings, {"training": {"learning_rate": list(rates)}}))


def test_moving_data_under_datasets_or_adding_a_set_keeps_every_folder(settings):
    settings = settings | {"model_training": {settings["models"][0]: {"epochs": 2}}}
    alone = plan(settings).artifacts.keys()
    assert plan(as_sets(settings)).artifacts.keys() == alone
    both = plan(edited(as_sets(settings, b=DEMO), {"pruning": {"transfer": True}})).artifacts.keys()
    assert alone < both
    assert len([folder for folder in both if folder.startswith("models/")]) == 1


def test_a_set_overrides_the_top_of_the_config_key_by_key(settings):
    top = {"training": {"epochs": 2, "batch_size": 8, "class_weights": {"x": 2}}, "margin": 0.1}
    own = {"training": {"epochs": 7, "class_weights": {"y": 3}}, "metric": "mcc", "margin": 0.3}
    first, second = plan(top | {"datasets": {"a": DEMO, 2020: DEMO | own}}).datasets
    training = second.baselines[0].run.training
    assert (training.epochs, training.batch_size, training.class_weights) == (7, 8, (("y", 3),))
    assert (second.name, second.task.metric, second.config.margin) == ("2020", "mcc", 0.3)
    assert (first.task.metric, first.config.margin) == ("accuracy", 0.1)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({}, "data: missing"),
        (DEMO | {"datasets": {"a": DEMO}}, "both set"),
        ({"datasets": {"../a": DEMO}}, "the name is a folder's too"),
        ({"datasets": {"a": DEMO | {"metric": "pearson"}}}, "datasets.a: metric: pearson has no"),
        ({"datasets": {"a": DEMO | {"margn": 0.1}}}, "datasets.a.margn: unknown key.*margin"),
        ({"datasets": {"a": {"path": "demo"}}}, "datasets.a.data: missing"),
        (DEMO | {"training": {"learning_rate": [1e-4, -1]}}, "learning_rate: should be greater"),
        (DEMO | {"training": {"learning_rate": []}}, "training.learning_rate: .*at least 1"),
    ],
)
def test_a_wrong_config_is_refused_by_its_key(config, message, settings):
    with pytest.raises(UserError, match=message):
        plan(config)


def test_a_warning_names_its_set_unless_it_holds_for_all(settings):
    other = DEMO | {"positive_class": "x"}
    warnings = " ".join(study_warnings(plan(as_sets(settings, b=other))))
    assert "Warning: b: positive_class has no effect" in warnings
    assert warnings.count("with one seed") == 1
    overruled = as_sets(settings) | {"model_training": {settings["models"][0]: {"epochs": 1}}}
    assert "datasets.a.training.epochs is overruled" in study_warnings(plan(overruled))[0]
    alone = plan(edited(settings, {"pruning": {"transfer": True}}))
    assert "pruning.transfer has no effect" in study_warnings(alone)[0]


def test_only_the_first_method_criterion_and_rewind_are_transferred(settings):
    pruning = {"methods": ["gradual", "iterative", "one_shot"], "criteria": ["wanda", "taylor"]}
    pruning |= {"transfer": True, "rewind": [0.5, 0]}
    study = plan(edited(as_sets(settings, b=DEMO), {"pruning": pruning}))
    transfers = [point for point in study.datasets[0].points if point.series.mask_from]
    key = {"method": "iterative", "criterion": "wanda", "rewind": 0, "mask_from": "b"}
    assert [point.run.sparsity for point in transfers if key.items() <= point.key.items()] == [
        0.5,
        0.8,
    ]
    assert len(transfers) == 2
    for point in transfers:
        assert point.parent.tokens == point.run.tokens != point.run.source.tokens
        assert (point.run.source.folder in study.datasets[1].runs, point.run.weights_needed) == (
            True,
            [],
        )


def test_the_winning_rate_gives_the_runs_of_a_config_that_names_it(finished, finished_settings):
    study = with_rates(finished_settings, 1e-7, 0.005, 1e30)
    assert [run.training.learning_rate for run in study.awaited_rates] == [1e-7, 1e30]
    study = make_all_rates(study)
    assert [point.run for point in study.points] == [point.run for point in finished.points]
    assert (study.awaited_rates, len(study.runs)) == ([], len(finished.runs) + 1)
    assert "in the list" not in " ".join(study_warnings(study))
    hint = "is 0.005, the highest in the list. A better one may lie beyond it: add 0.01"
    assert hint in " ".join(study_warnings(with_rates(finished_settings, 1e-7, 0.005)))


def test_the_mean_validation_score_chooses_and_the_test_score_does_not(settings):
    settings = settings | {"seeds": [1, 2]}
    validation = {0.1: [0.9, 0.5], 0.2: [0.8, 0.8], 0.3: [0.7, 0.9]}
    study = with_rates(settings, *validation)
    for run in study.awaited_rates:
        rate = run.training.learning_rate
        scores = {"accuracy": validation[rate][run.seed - 1], "loss": 1 - rate}
        write_json(study.marker(run), {"accuracy": 1 - rate, "validation": scores})
    # 0.2 and 0.3 tie, and the lower loss decides.
    chosen = with_rates(settings, *validation)
    assert {point.run.training.learning_rate for point in chosen.points} == {0.3}


def test_parents_with_settings_of_their_own_get_their_own_choice(settings):
    edits = {"training": {"learning_rate": [0.1, 0.2]}, "pruning": {"train_fraction": 0.5}}
    awaited = plan(edited(settings, edits)).awaited_rates
    assert sorted(run.train_fraction for run in awaited) == [0.5, 0.5, 1, 1]


def test_clean_keeps_all_trials_and_waits_for_the_choice(settings, tmp_path):
    settings = edited(settings, {"training": {"learning_rate": [0.005, 1e30]}})
    write_yaml(tmp_path / "config.yaml", settings | {"pruning": {"methods": []}})
    assert "not chosen yet" in refusal("clean", "--yes")
    make(make_all_rates(prepare(plan(settings | {"pruning": {"methods": []}}))))
    assert command("clean") == "Nothing to delete.\n"
    assert "diverged" in command("status")
    # A rate that has lost may yet win, and is then pruned from.
    assert command("clean", "--weights") == "Nothing to delete.\n"


@pytest.mark.parametrize(("model", "is_warned"), [("bert", True), ("bert-tiny", False)])
def test_the_demo_s_rate_gets_a_warning_under_a_full_sized_model(model, is_warned, settings):
    study = plan(DEMO | {"models": [model], "training": {"learning_rate": 3e-4}})
    assert ("0.0003 is 10 times the usual" in " ".join(study_warnings(study))) == is_warned
