"""All that makes a study's answer doubtful, as far as its finished artifacts show it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from winning_tickets.config.pruning import LONGEST_FOR_A_STUDENT
from winning_tickets.escaping import printable
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.idle_settings import idle_settings, learns_from_labels
from winning_tickets.plan.model_checks import changed_cleanings, replaced_heads
from winning_tickets.plan.model_sizes import size_of
from winning_tickets.plan.rows_needed import IMBALANCE, LONG_TAIL, rows_needed
from winning_tickets.plan.study import Study
from winning_tickets.pruning.search import Role
from winning_tickets.tasks import METRIC_NAMES, MultiLabel

_SEEDS = 3
# A learning rate gets a warning from this many times the usual one for its model.
_FAR_TOO_HIGH = 5
# Classes whose names show that they are the positive one.
_PLAINLY_POSITIVE = ("1", "true", "yes", "positive", "pos")
# From these fractions on, a count in the data card also gets a warning.
_MANY_IN_VALIDATION, _MANY_LIKE_TRAINING, _MANY_CUT, _MANY_UNKNOWN = 0.05, 0.02, 0.2, 0.1


class Doubt(NamedTuple):
    finding: str
    remedy: str


def study_warnings(study: Study) -> list[str]:
    """A warning that holds for only some of the data sets names its set."""
    by_name = {d.name: [*idle_settings(study, d), *_warnings_of(d)] for d in study.datasets}
    found = [
        warning if all(warning in other for other in by_name.values()) else f"{name}: {warning}"
        for name, warnings in by_name.items()
        for warning in warnings
    ]
    return [f"Warning: {printable(warning)}" for warning in dict.fromkeys(found)]


def _warnings_of(dataset: DatasetPlan) -> list[str]:
    found = [*_too_few_seeds(dataset), *replaced_heads(dataset)]
    found += [*_rows_that_a_given_model_may_know(dataset), *changed_cleanings(dataset)]
    found += [*_refused_formats(dataset), *_rates_that_are_too_high(dataset)]
    if dataset.has(dataset.splits):
        found += [*dataset.summary(dataset.splits)["warnings"], *_too_few_rows(dataset)]
        found += map(" ".join, score_doubts(dataset))
    return [
        *found,
        *_unseen_text(dataset),
        *_collapsed_dense_runs(dataset),
        *_rates_at_an_edge(dataset),
    ]


def score_doubts(dataset: DatasetPlan) -> list[Doubt]:
    """The warnings that qualify a test score, and so stand beside it in the answer."""
    if not dataset.has(dataset.splits):
        return []
    of_metric = _unsuited_metric if dataset.splits.with_labels else _lopsided_predictions
    return [*_leaks(dataset), *of_metric(dataset)]


def _leaks(dataset: DatasetPlan) -> Iterator[Doubt]:
    noticed, rows = dataset.summary(dataset.splits)["noticed"], dataset.held_out_rows("test")
    cleaned = (dataset.summary(c) for c in dataset.cleanings.values() if dataset.has(c))
    after_cleaning = (summary["test_rows_equal_to_validation"] for summary in cleaned)
    shared = max([noticed.get("test_equal_to_validation", 0), *after_cleaning])
    if shared >= _MANY_IN_VALIDATION * rows:
        yield Doubt(
            f"{'all' if shared == rows else f'{shared:,} of'} {rows:,} test rows are validation "
            "rows too, so they cannot confirm a choice.",
            "Give data.path other test rows, or leave one of the two files out.",
        )
    if (alike := noticed.get("test_like_training", 0)) >= _MANY_LIKE_TRAINING * rows:
        yield Doubt(
            f"{alike:,} of {rows:,} test texts equal a training text apart from punctuation, which "
            "flatters the scores.",
            "Remove such twins from data.path, unless they differ in meaning.",
        )


def _unseen_text(dataset: DatasetPlan) -> Iterator[str]:
    for (model, cleaning, _), tokens in dataset.tokens.items():
        if not dataset.has(tokens):
            continue
        summary, reader = dataset.summary(tokens), f"{model} ({cleaning} cleaning)"
        rows = sum(summary["rows"].values())
        yield from summary["warnings"]
        # A given model has always cut its texts there.
        if tokens.max_length and (cut := summary["cut_rows"] or 0) >= _MANY_CUT * rows:
            limit = summary["limit"]
            section = "training" if model in dataset.models else "pruning.tutoring"
            is_at_most = model not in dataset.models and limit == LONGEST_FOR_A_STUDENT
            can_rise = limit == tokens.max_length and not is_at_most
            fix = f"Raise {section}.max_length" if can_rise else "Shorten the texts"
            some = "every text is" if cut == rows else f"{cut:,} of {rows:,} texts are"
            yield f"{some} cut at {limit} tokens for {reader}. {fix} if their ends matter."
        unknown = (summary["unknown_tokens"] or 0) / sum(summary["tokens"].values())
        if unknown >= _MANY_UNKNOWN:
            yield (
                f"{unknown:.0%} of the tokens are unknown to {reader}. Name a model for the texts' "
                "language under `models`, and check data.encoding."
            )


def _collapsed_dense_runs(dataset: DatasetPlan) -> Iterator[str]:
    # The dense runs of a rate that may yet lose deserve no warning.
    for point in [] if dataset.awaited_rates else dataset.points:
        if point.method.role in (Role.BASELINE, Role.PARENT) and dataset.has(point.run):
            if not dataset.task.has_collapsed(dataset.summary(point.run)["validation"]):
                continue
            remedy = "Try another learning rate or more epochs"
            if not point.run.trains and dataset.task.has_classes:
                remedy = "Check that data.labels gives each class the model's name for it"
            elif not point.run.trains:
                remedy = "Check that data.label_column has the score that the model predicts"
            yield (
                f"a dense run of {point.model}, {point.cleaning} cleaning, has collapsed (seed "
                f"{point.run.seed}): on the validation rows it is not clearly better than "
                "guessing, so nothing that is pruned from it can match. "
                f"{remedy}, or hold out more rows."
            )


def _rates_that_are_too_high(dataset: DatasetPlan) -> Iterator[str]:
    for series, search in dataset.dense_runs.items():
        lowest, (run, *_) = next(iter(search.runs.items()))
        size = size_of(run.tokens.model, dataset.results)
        if size and run.trains and round(lowest / size.usual_rate, 6) >= _FAR_TOO_HIGH:
            yield (
                f"a learning rate of {lowest:g} is {lowest / size.usual_rate:.0f} times the usual "
                f"one for a model as wide as {series.model}, which may then learn nothing. Set "
                f"training.learning_rate to about {size.usual_rate:g}, or to a list that has both."
            )


def _rates_at_an_edge(dataset: DatasetPlan) -> Iterator[str]:
    for series, search in dataset.dense_runs.items():
        rates = list(search.runs)
        if search.trials and not search.awaited and search.rate in (rates[0], rates[-1]):
            edge, factor = ("lowest", 0.5) if search.rate == rates[0] else ("highest", 2)
            yield (
                f"the best learning rate for {series.model}, {series.cleaning} cleaning, is "
                f"{search.rate:g}, the {edge} in the list. A better one may lie beyond it: add "
                f"{factor * search.rate:g} to learning_rate."
            )


def _rows_that_a_given_model_may_know(dataset: DatasetPlan) -> Iterator[str]:
    drawn, is_new = dataset.splits.drawn_from_training, dataset.config.data.new_to_model
    if drawn and not is_new and any(not run.trains for run in dataset.runs.values()):
        yield (
            f"the {' and '.join(drawn)} rows are drawn from the training file. If the model was "
            "fine-tuned on that file, it has seen them, and the verdicts are worthless. Give "
            "held-out files, as in data.path: {train: a.csv, validation: b.csv, test: c.csv}, "
            "or say with data.new_to_model: true that it has not."
        )


def _refused_formats(dataset: DatasetPlan) -> Iterator[str]:
    for point, shipped in dataset.analyses.shipped:
        if dataset.has(shipped):
            for format_, cause in dataset.summary(shipped)["refused"].items():
                yield f"deployment lacks {format_} for {point.run.name} of {point.model}. {cause}"


def _prunes(dataset: DatasetPlan) -> bool:
    return any(point.run.sparsity for point in dataset.ticket_search)


def judges_only_exports(dataset: DatasetPlan) -> bool:
    """One seed says nothing of a method, but the exported models have an answer of their own."""
    return len(dataset.seeds) == 1 and "deployment" in dataset.analyses.wanted


def _too_few_seeds(dataset: DatasetPlan) -> Iterator[str]:
    if _prunes(dataset) and len(dataset.seeds) < _SEEDS and not judges_only_exports(dataset):
        effect = "with one seed, no pruned model can match"
        if len(dataset.seeds) > 1:
            effect = (
                f"with {len(dataset.seeds)} seeds, no pruned model is likely to be shown to match"
            )
        yield f"{effect} its parent. Give `seeds` {_SEEDS} or more."


def _too_few_rows(dataset: DatasetPlan) -> Iterator[str]:
    if not (_prunes(dataset) and dataset.splits.has_held_out_labels):
        return
    margin, task = dataset.config.margin, dataset.task_in(dataset.splits)
    gross_error = dataset.summary(dataset.splits).get("gross_error", {}).get(task.metric, 0)
    needed = rows_needed(task, _class_shares(dataset), margin, gross_error)
    of_metric = "" if task.metric == "accuracy" else f" in {METRIC_NAMES[task.metric]}"
    rows = {split: dataset.held_out_rows(split) for split in ("validation", "test")}
    if judges_only_exports(dataset):
        if (held_out := sum(rows.values())) < needed:
            yield (
                f"a margin of {margin:g}{of_metric} needs about {needed:,} held-out rows, but "
                f"there are {held_out:,}. Expect undecided verdicts, or give it more, or widen "
                "the margin."
            )
    elif short := [f"{count:,} {split} rows" for split, count in rows.items() if count < needed]:
        yield (
            f"a margin of {margin:g}{of_metric} needs about {needed:,} test rows and as many "
            f"validation rows, but there are {' and '.join(short)}. Expect undecided verdicts, "
            "or give it more held-out rows, or widen the margin."
        )


def _unsuited_metric(dataset: DatasetPlan) -> Iterator[Doubt]:
    task, shares = dataset.task_in(dataset.splits), _class_shares(dataset)
    gross = dataset.summary(dataset.splits).get("gross_error", {})
    if dataset.config.metric is None and gross.get("pearson", 0) > LONG_TAIL * gross.get(
        "spearman", 0
    ):
        yield Doubt(
            "the scores have a long tail, so a few rows decide Pearson's r.",
            "Set metric: spearman, or take the scores' logarithm. To keep it and not be warned, "
            "set metric: pearson.",
        )
    rarest, commonest = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
    if dataset.config.metric is None and shares[commonest] >= IMBALANCE * shares[rarest]:
        suited = "macro_f1" if isinstance(task, MultiLabel) else "macro_f1 or balanced_accuracy"
        split = dataset.splits.with_labels[0].replace("train", "training")
        if task.positive_class:
            suited = f"mcc or macro_f1, or f1 with positive_class: {rarest}"
        if learns_from_labels(dataset):
            suited += ", and consider training.class_weights"
        yield Doubt(
            f"the classes are imbalanced: {commonest} has {shares[commonest]:.1%} of the {split} "
            f"rows, and {rarest} {shares[rarest]:.1%}. A model could lose a rare class and still "
            f"match in {METRIC_NAMES[task.metric]}.",
            f"Set `metric` to {suited}. To keep it and not be warned, set metric: {task.metric}.",
        )
    is_guessed = task.metric == "f1" and not task.chosen_positive
    if is_guessed and (name := str(task.positive_class)).casefold() not in _PLAINLY_POSITIVE:
        yield Doubt(
            f"f1 takes {name} as the positive class.", "Set positive_class to confirm or change it."
        )


def _lopsided_predictions(dataset: DatasetPlan) -> Iterator[Doubt]:
    """Without any label, only the parent can show that the classes are imbalanced."""
    run = dataset.baselines[0].run
    if dataset.has(run) and dataset.task.kind == "single_label":
        metrics = dataset.summary(run)
        counts = Counter(metrics["predicted"]) + Counter(metrics["validation"]["predicted"])
        rarest = min(metrics["classes"], key=counts.__getitem__)
        if max(counts.values()) >= IMBALANCE * counts[rarest]:
            yield Doubt(
                f"the model calls only {counts[rarest] / counts.total():.1%} of the held-out texts "
                f"{rarest}. A smaller one could lose that class and still match in accuracy.",
                "If it matters, hold out texts of which more have it.",
            )


def _class_shares(dataset: DatasetPlan) -> dict[str, float]:
    """The fraction of the rows that each class has, in the first split with labels."""
    splits, split = dataset.summary(dataset.splits), dataset.splits.with_labels[0]
    rows = splits["rows"][split]
    by_class = splits["labels"][split] if "labels" in splits else rows
    return {name: count / sum(rows.values()) for name, count in by_class.items()}


def held_out_assumption(drawn: Sequence[str]) -> str:
    """What every score of a given model rests on. `drawn` are the splits of the training file."""
    where = f" The {' and '.join(drawn)} rows were drawn from the training file." if drawn else ""
    return f"This assumes that the model was not fine-tuned on the validation or test rows.{where}"
