"""Sentences that keep a reader from misreading a table or a figure of verdicts."""

import pandas as pd

from winning_tickets.analysis.grouping import looked_up
from winning_tickets.analysis.paired import Difference
from winning_tickets.config.pruning import TWO_OF_FOUR
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.exhibits import bag_of_words
from winning_tickets.report.printed import with_bounds

_MANY_MARGINS = 3


def with_columns_for_notes(
    dataset: DatasetPlan, points: pd.DataFrame, verdicts: pd.DataFrame
) -> pd.DataFrame:
    """A table of points, with the columns that the notes below read."""
    return points.assign(
        **{name: looked_up(points, verdicts, name).astype(float) for name in Difference._fields},
        bag_of_words_score=bag_of_words.scores_beside(dataset, points, "test"),
        ranking=dataset.config.pruning.ranking if dataset.analyses.mask_counts else None,
    )


def undecided_note(table: pd.DataFrame) -> str:
    """Explains an undecided loss that exceeds several margins, or a loss that is called worse."""
    loss = -table["difference"]
    least_worse = loss[table["verdict"] == "worse"].min()
    is_large = (loss > _MANY_MARGINS * table["margin"]) | (loss > least_worse)
    large = table[is_large & (table["verdict"] == "undecided")]
    if large.empty:
        return ""
    largest = large.nsmallest(1, "difference")
    (lost,) = with_bounds(-100 * largest[["difference", "upper", "lower"]], "z.1f")
    where = f" ({names.headings(table)[largest.index[0]]})" * (len(names.by_model(table)) > 1)
    seeds = largest["seeds"].iloc[0]
    cause = f"over {seeds} seeds" if seeds > 1 else "over these rows"
    return (
        " A verdict goes by the 90% interval, so a large loss that is uncertain stays undecided. "
        f"{names.point_name(largest.iloc[0])}{where} loses {lost} points {cause}."
    )


def pattern_note(table: pd.DataFrame) -> str:
    is_patterned = (table["ranking"] == TWO_OF_FOUR).any()
    return " Masks keep two of every four weights along a row (2:4)." * bool(is_patterned)


def bag_of_words_note(table: pd.DataFrame) -> str:
    return f" {names.BAG_OF_WORDS_MEANS}" * bool(table["bag_of_words_score"].notna().any())
