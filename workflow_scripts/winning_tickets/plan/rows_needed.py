"""Roughly how many held-out rows it takes to show that two equal models match."""

from collections.abc import Mapping

from winning_tickets.tasks import Task

# The rows that 0.01 of accuracy needs. The interval narrows with the square root of their number.
_ROWS_FOR_ONE_POINT = 2000
# Classes count as imbalanced if the commonest has this many times the rows of the rarest.
IMBALANCE = 4
# Scores have a long tail if their kurtosis is this many times that of their ranks.
LONG_TAIL = 4


def rows_needed(task: Task, shares: Mapping[str, float], margin: float, gross_error: float) -> int:
    """`shares` has each class's share of the rows, and `gross_error` is that of regression."""
    for_luck = _ROWS_FOR_ONE_POINT * task.rows_factor(shares) * (0.01 / margin) ** 2
    # One row's largest influence, times the rows. The bounds allow for three such rows, and that
    # may take up half of the margin.
    influence = gross_error
    if task.metric in ("macro_f1", "balanced_accuracy"):
        influence = 1 / (len(shares) * min(shares.values()))
    return round(float(f"{max(for_luck, 6 * influence / margin):.2g}"))
