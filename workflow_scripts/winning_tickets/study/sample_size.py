"""Whether a study is large enough to show that a pruned model matches its parent."""

from collections.abc import Iterator

from winning_tickets.study.plan import Study

_SEEDS = 3
# The interval narrows with the root of the rows.
_ROWS_FOR_ONE_POINT = 2000


def too_few_seeds(study: Study) -> Iterator[str]:
    if study.analyses.mask_counts and len(study.seeds) < _SEEDS:
        effect = "can match" if len(study.seeds) == 1 else "is likely to be shown to match"
        yield (
            f"Warning: with {len(study.seeds)} seed(s), no pruned model {effect} its parent. "
            f"Give `seeds` {_SEEDS} or more."
        )


def too_few_rows(study: Study) -> Iterator[str]:
    """Nothing until the rows are split."""
    if not (study.analyses.mask_counts and study.marker(study.splits).exists()):
        return
    margin, classes = study.config.margin, study.summary(study.splits)["rows"]
    needed = round(float(f"{_ROWS_FOR_ONE_POINT * (0.01 / margin) ** 2:.2g}"))
    rows = {split: sum(classes[split].values()) for split in ("validation", "test")}
    if short := [f"{count:,} {split} rows" for split, count in rows.items() if count < needed]:
        yield (
            f"Warning: a margin of {margin:g} needs about {needed:,} test rows and as many "
            f"validation rows, but there are {' and '.join(short)}. Expect undecided verdicts, "
            "or hold out more rows (`split`), or widen `margin`."
        )
