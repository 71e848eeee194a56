"""All that makes a study's answer doubtful, as far as its finished stages show it."""

from collections.abc import Iterator

from winning_tickets.confusion import has_collapsed
from winning_tickets.escaping import printable
from winning_tickets.pruning.search import Role
from winning_tickets.study.idle_settings import idle_settings
from winning_tickets.study.plan import Study

_SEEDS = 3
# The rows that a margin of 0.01 needs. The interval narrows with the square root of their number.
_ROWS_FOR_ONE_POINT = 2000
# From these fractions on, a count in the data card also gets a warning.
_MANY_IN_VALIDATION, _MANY_LIKE_TRAINING, _MANY_CUT, _MANY_UNKNOWN = 0.05, 0.02, 0.2, 0.1


def study_warnings(study: Study) -> list[str]:
    found = [*idle_settings(study), *_too_few_seeds(study)]
    if study.marker(study.splits).exists():
        found += [*_of_the_data(study), *_too_few_rows(study)]
    found += [*_unseen_text(study), *_collapsed_dense_runs(study)]
    return [f"Warning: {printable(warning)}" for warning in dict.fromkeys(found)]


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
        if (cut := summary.get("cut_rows", 0)) >= _MANY_CUT * rows:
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
    for point in study.points:
        if point.method.role in (Role.BASELINE, Role.PARENT) and study.marker(point.run).exists():
            if not has_collapsed(study.summary(point.run)["validation"]["confusion"]):
                continue
            yield (
                f"a dense run of {point.model}, {point.cleaning} cleaning, has collapsed (seed "
                f"{point.run.seed}): on the validation rows it is not clearly better than "
                "guessing, so nothing that is pruned from it can match. Try another learning "
                "rate or more epochs, or hold out more rows."
            )


def _too_few_seeds(study: Study) -> Iterator[str]:
    if study.analyses.mask_counts and len(study.seeds) < _SEEDS:
        effect = "can match" if len(study.seeds) == 1 else "is likely to be shown to match"
        yield (
            f"with {len(study.seeds)} seed(s), no pruned model {effect} its parent. "
            f"Give `seeds` {_SEEDS} or more."
        )


def _too_few_rows(study: Study) -> Iterator[str]:
    if not study.analyses.mask_counts:
        return
    margin, classes = study.config.margin, study.summary(study.splits)["rows"]
    needed = round(float(f"{_ROWS_FOR_ONE_POINT * (0.01 / margin) ** 2:.2g}"))
    rows = {split: sum(classes[split].values()) for split in ("validation", "test")}
    if short := [f"{count:,} {split} rows" for split, count in rows.items() if count < needed]:
        yield (
            f"a margin of {margin:g} needs about {needed:,} test rows and as many "
            f"validation rows, but there are {' and '.join(short)}. Expect undecided verdicts, "
            "or hold out more rows (`split`), or widen `margin`."
        )
