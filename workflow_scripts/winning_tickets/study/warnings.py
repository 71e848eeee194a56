"""All that makes a study's answer doubtful, as far as its finished stages show it."""

from collections.abc import Iterator

from winning_tickets.escaping import printable
from winning_tickets.pruning.search import Role
from winning_tickets.study.idle_settings import idle_settings, learns_from_labels
from winning_tickets.study.model_checks import changed_cleanings, replaced_heads
from winning_tickets.study.model_sizes import size_of
from winning_tickets.study.plan import Study
from winning_tickets.study.rows_needed import IMBALANCE, LONG_TAIL, rows_needed
from winning_tickets.tasks import MultiLabel
from winning_tickets.tasks.task import METRIC_NAMES

_SEEDS = 3
# A learning rate gets a warning from this many times the usual one for its model.
_FAR_TOO_HIGH = 5
# Classes whose names show that they are the positive one.
_PLAINLY_POSITIVE = ("1", "true", "yes", "positive", "pos")
# From these fractions on, a count in the data card also gets a warning.
_MANY_IN_VALIDATION, _MANY_LIKE_TRAINING, _MANY_CUT, _MANY_UNKNOWN = 0.05, 0.02, 0.2, 0.1


def study_warnings(study: Study) -> list[str]:
    """A warning that holds for only some of the data sets names its set."""
    by_set = {one.dataset: _warnings_of(one) for one in study.sets}
    found = [
        warning if all(warning in other for other in by_set.values()) else f"{name}: {warning}"
        for name, warnings in by_set.items()
        for warning in warnings
    ]
    return [f"Warning: {printable(warning)}" for warning in dict.fromkeys(found)]


def _warnings_of(study: Study) -> list[str]:
    found = [*idle_settings(study), *_too_few_seeds(study), *replaced_heads(study)]
    found += [*_rows_that_a_given_model_may_know(study), *changed_cleanings(study)]
    found += [*_refused_formats(study), *_rates_that_are_too_high(study)]
    if study.marker(study.splits).exists():
        found += [*_of_the_data(study), *_too_few_rows(study), *_unsuited_metric(study)]
    return [*found, *_unseen_text(study), *_collapsed_dense_runs(study), *_rates_at_an_edge(study)]


def shared_test_rows(study: Study) -> str | None:
    """How many test rows are validation rows too, before or after cleaning, if it matters."""
    if not study.marker(study.splits).exists():
        return None
    splits = study.summary(study.splits)
    cleaned = [study.summary(c) for c in study.cleanings.values() if study.marker(c).exists()]
    shared = max(
        [
            splits.get("noticed", {}).get("test_equal_to_validation", 0),
            *(summary["test_rows_equal_to_validation"] for summary in cleaned),
        ]
    )
    rows = sum(splits["rows"]["test"].values())
    if shared < _MANY_IN_VALIDATION * rows:
        return None
    return f"all {rows:,} test rows" if shared == rows else f"{shared:,} of {rows:,} test rows"


def _of_the_data(study: Study) -> Iterator[str]:
    splits = study.summary(study.splits)
    yield from splits.get("warnings", [])
    if shared := shared_test_rows(study):
        yield (
            f"{shared} are validation rows too, so they cannot confirm what the validation rows "
            "choose. Give data.path other test rows, or leave one of the two files out."
        )
    rows = sum(splits["rows"]["test"].values())
    alike = splits.get("noticed", {}).get("test_like_training", 0)
    if alike >= _MANY_LIKE_TRAINING * rows:
        yield (
            f"{alike:,} of {rows:,} test texts equal a training text apart from punctuation, which "
            "flatters the scores. Remove such twins from data.path, unless they differ in meaning."
        )


def _unseen_text(study: Study) -> Iterator[str]:
    for (model, cleaning, _), tokens in study.tokens.items():
        if not study.marker(tokens).exists():
            continue
        summary, reader = study.summary(tokens), f"{model} ({cleaning} cleaning)"
        rows = sum(summary["rows"].values())
        yield from summary.get("warnings", [])
        # A given model has always cut its texts there.
        if tokens.max_length and (cut := summary.get("cut_rows", 0)) >= _MANY_CUT * rows:
            limit = summary["limit"]
            fix = "Raise training.max_length" if limit == tokens.max_length else "Shorten the texts"
            some = "every text is" if cut == rows else f"{cut:,} of {rows:,} texts are"
            yield f"{some} cut at {limit} tokens for {reader}. {fix} if their ends matter."
        unknown = summary.get("unknown_tokens", 0) / sum(summary["tokens"].values())
        if unknown >= _MANY_UNKNOWN:
            yield (
                f"{unknown:.0%} of the tokens are unknown to {reader}. Name a model for the texts' "
                "language under `models`, and check data.encoding."
            )


def _collapsed_dense_runs(study: Study) -> Iterator[str]:
    # The dense runs of a rate that may yet lose deserve no warning.
    for point in [] if study.awaited_rates else study.points:
        if point.method.role in (Role.BASELINE, Role.PARENT) and study.marker(point.run).exists():
            if not study.task.has_collapsed(study.summary(point.run)["validation"]):
                continue
            remedy = "Try another learning rate or more epochs"
            if point.run.is_given and study.task.has_classes:
                remedy = "Check that data.labels gives each class the model's name for it"
            elif point.run.is_given:
                remedy = "Check that data.label_column has the score that the model predicts"
            yield (
                f"a dense run of {point.model}, {point.cleaning} cleaning, has collapsed (seed "
                f"{point.run.seed}): on the validation rows it is not clearly better than "
                "guessing, so nothing that is pruned from it can match. "
                f"{remedy}, or hold out more rows."
            )


def _rates_that_are_too_high(study: Study) -> Iterator[str]:
    for series, search in study.dense_runs.items():
        lowest, (run, *_) = next(iter(search.runs.items()))
        size = size_of(run.tokens.model, study.results)
        if size and not run.is_given and round(lowest / size.usual_rate, 6) >= _FAR_TOO_HIGH:
            yield (
                f"a learning rate of {lowest:g} is {lowest / size.usual_rate:.0f} times the usual "
                f"one for a model as wide as {series.model}, which may then learn nothing. Set "
                f"training.learning_rate to about {size.usual_rate:g}, or to a list that has both."
            )


def _rates_at_an_edge(study: Study) -> Iterator[str]:
    for series, search in study.dense_runs.items():
        rates = list(search.runs)
        if search.trials and not search.awaited and search.rate in (rates[0], rates[-1]):
            edge, factor = ("lowest", 0.5) if search.rate == rates[0] else ("highest", 2)
            yield (
                f"the best learning rate for {series.model}, {series.cleaning} cleaning, is "
                f"{search.rate:g}, the {edge} in the list. A better one may lie beyond it: add "
                f"{factor * search.rate:g} to learning_rate."
            )


def _rows_that_a_given_model_may_know(study: Study) -> Iterator[str]:
    drawn, is_new = study.splits.drawn_from_training, study.config.own_data.new_to_model
    if drawn and not is_new and any(run.is_given for run in study.runs.values()):
        yield (
            f"the {' and '.join(drawn)} rows are drawn from the training file. If the model was "
            "fine-tuned on that file, it has seen them, and the verdicts are worthless. Give "
            "held-out files, as in data.path: {train: a.csv, validation: b.csv, test: c.csv}, "
            "or say with data.new_to_model: true that it has not."
        )


def _refused_formats(study: Study) -> Iterator[str]:
    for point, shipped in study.analyses.shipped:
        if study.marker(shipped).exists():
            for format_, cause in study.summary(shipped)["refused"].items():
                yield f"deployment lacks {format_} for {point.run.name} of {point.model}. {cause}"


def _prunes(study: Study) -> bool:
    return any(point.run.sparsity for point in study.ticket_search)


def judges_only_exports(study: Study) -> bool:
    """One seed says nothing of a method, but the exported models have an answer of their own."""
    return len(study.seeds) == 1 and "deployment" in study.analyses.wanted


def _too_few_seeds(study: Study) -> Iterator[str]:
    if _prunes(study) and len(study.seeds) < _SEEDS and not judges_only_exports(study):
        effect = "can match" if len(study.seeds) == 1 else "is likely to be shown to match"
        yield (
            f"with {len(study.seeds)} seed(s), no pruned model {effect} its parent. "
            f"Give `seeds` {_SEEDS} or more."
        )


def _too_few_rows(study: Study) -> Iterator[str]:
    if not _prunes(study):
        return
    margin, task = study.config.margin, study.task_of(study.splits)
    gross_error = study.summary(study.splits).get("gross_error", {}).get(task.metric, 0)
    needed = rows_needed(task, _class_shares(study), margin, gross_error)
    of_metric = "" if task.metric == "accuracy" else f" in {METRIC_NAMES[task.metric]}"
    rows = {split: study.held_out_rows(split) for split in ("validation", "test")}
    if short := [f"{count:,} {split} rows" for split, count in rows.items() if count < needed]:
        yield (
            f"a margin of {margin:g}{of_metric} needs about {needed:,} test rows and as many "
            f"validation rows, but there are {' and '.join(short)}. Expect undecided verdicts, "
            "or give it more held-out rows, or widen the margin."
        )


def _unsuited_metric(study: Study) -> Iterator[str]:
    task, shares = study.task_of(study.splits), _class_shares(study)
    gross = study.summary(study.splits).get("gross_error", {})
    if study.config.metric is None and gross.get("pearson", 0) > LONG_TAIL * gross.get(
        "spearman", 0
    ):
        yield (
            "the scores have a long tail, so a few rows decide Pearson's r. Set metric: spearman, "
            "or take the scores' logarithm. To keep it and not be warned, set metric: pearson."
        )
    rarest, commonest = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
    if study.config.metric is None and shares[commonest] >= IMBALANCE * shares[rarest]:
        suited = "macro_f1" if isinstance(task, MultiLabel) else "macro_f1 or balanced_accuracy"
        if task.positive_class:
            suited = f"mcc or macro_f1, or f1 with positive_class: {rarest}"
        if learns_from_labels(study):
            suited += ", and consider training.class_weights"
        yield (
            f"the classes are imbalanced: {commonest} has {shares[commonest]:.1%} of the training "
            f"rows, and {rarest} {shares[rarest]:.1%}. A model could lose a rare class and still "
            f"match in {METRIC_NAMES[task.metric]}. Set `metric` to {suited}. "
            f"To keep it and not be warned, set metric: {task.metric}."
        )
    is_guessed = task.metric == "f1" and not task.chosen_positive
    if is_guessed and (name := str(task.positive_class)).casefold() not in _PLAINLY_POSITIVE:
        yield f"f1 takes {name} as the positive class. Set positive_class to confirm or change it."


def _class_shares(study: Study) -> dict[str, float]:
    """The fraction of the training rows that each class has."""
    splits = study.summary(study.splits)
    rows = splits["rows"]["train"]
    by_class = splits["labels"]["train"] if "labels" in splits else rows
    return {name: count / sum(rows.values()) for name, count in by_class.items()}
