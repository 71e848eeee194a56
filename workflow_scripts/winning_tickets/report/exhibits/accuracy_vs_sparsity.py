"""The test score by sparsity, which is the paper's Figure 1."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from winning_tickets.analysis.grouping import POINT, by_series, has_role, looked_up
from winning_tickets.analysis.paired import answers
from winning_tickets.analysis.runs import runs_table
from winning_tickets.artifacts.run import Run
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import method_named
from winning_tickets.pruning.search import Role
from winning_tickets.report import captions, names, style
from winning_tickets.report.printed import numbers
from winning_tickets.report.sheet import Sheet
from winning_tickets.tasks import MultiLabel

# So many of the commonest labels are tried as the constant answer.
_COMMONEST = 3
_BAND_ALPHA = 0.15
# The trivial score is drawn if that makes the axis longer by no more than this share.
_NEAR = 0.6


def tabulate(dataset: DatasetPlan, verdicts: pd.DataFrame) -> pd.DataFrame:
    """Covers each model and cleaning that is pruned, or the baselines if none is."""
    table = runs_table(dataset, dataset.points)
    shown = table[has_role(table, Role.PARENT, Role.PRUNING, Role.CONTROL)]
    shown = table[has_role(table, Role.BASELINE)] if shown.empty else shown
    seeds = shown.groupby(POINT, sort=False, dropna=False)
    table = seeds.agg(
        seeds=("score", "size"),
        accuracy=("accuracy", "mean"),
        min=("score", "min"),
        max=("score", "max"),
    )
    table = table.assign(
        steps=seeds["steps"].mean(),
        margin=dataset.config.margin,
        collapsed=seeds["collapsed"].any(),
        metric=dataset.task.metric,
        score=seeds["score"].mean(),
        positive_class=seeds["positive_class"].first(),
    ).reset_index()
    table = table.assign(
        verdict=looked_up(table, verdicts, "verdict"),
        trivial_score=trivial_score(dataset, dataset.points[0].run),
    )
    return captions.with_columns_for_notes(dataset, table, verdicts)


def plot(table: pd.DataFrame, sheet: Sheet) -> style.Plot:
    # One seed has no verdict on a method, so its markers are plain.
    shown = table if table["seeds"].max() > 1 else table.assign(verdict=None)
    models, relative_steps = names.by_model(shown), _relative_steps(table)
    is_one_set = "dataset" not in table or table["dataset"].nunique() == 1
    height = 14 if len(models) > 1 else max(14, sheet.width / 3)
    layout, panels = sheet.panel_for_each(models, height, share_y=is_one_set)
    for rows, axes in zip(models.values(), panels, strict=True):
        _draw(axes, rows, table, relative_steps)
        style.draw_bag_of_words(axes, rows["bag_of_words_score"].iloc[0])
        axes.set_ylabel(f"Test {names.metric_name(rows)}")
        style.sparsity_axis(axes, table["target_sparsity"], "Sparsity of the prunable weights")
    for rows, axes in zip(models.values(), panels, strict=True):
        _draw_trivial_score(axes, rows["trivial_score"].iloc[0])
    style.explain_verdicts(panels[-1], shown["verdict"])
    metric = names.metric_name(table, with_class=True) if is_one_set else "score"
    return style.Plot(layout.finish(), table, _caption(table, metric))


def _caption(table: pd.DataFrame, metric: str) -> str:
    caption = f"Test {metric} by the share of the prunable weights that is pruned. "
    if table["seeds"].max() > 1:
        caption += (
            f"Each point or level is the mean of {names.counted(table['seeds'], 'seed')}. Bars and "
            "bands reach from the lowest seed to the highest, and are no confidence intervals."
        )
    else:
        caption += "Each point or level is one seed, which draws the curves but gives no verdict."
    if has_role(table, Role.PARENT).any():
        caption += (
            " The dotted line is the dense parent minus the margin of "
            f"{names.margin_phrase(table)}."
        )
        if table["seeds"].max() > 1:
            caption += (
                " A marker's fill gives the verdict of the paired test against that line. Points "
                "at one sparsity are set side by side."
            )
            caption += captions.undecided_note(table)
        caption += captions.pattern_note(table)
    caption += captions.bag_of_words_note(table)
    caption += " Where it is near, the best score of a constant answer is drawn too."
    caption += names.collapse_note(table[has_role(table, Role.BASELINE, Role.PARENT)])
    if not (collapsed := table[table["collapsed"] & (table["target_sparsity"] > 0)]).empty:
        points = pd.Series(names.point_names(collapsed), collapsed.index)
        if len(names.by_model(table)) > 1:
            points += " (" + names.headings(table)[collapsed.index] + ")"
        caption += f" Not clearly better than guessing in some seed: {'; '.join(points)}."
    return caption


def _draw(axes: Axes, rows: pd.DataFrame, table: pd.DataFrame, notes: dict[str, str]) -> None:
    for series in by_series(rows[rows["target_sparsity"] == 0]):
        first = series.iloc[0]
        look = style.line_look(first, table)
        axes.axhline(first["score"], color=look["color"], ls=look["linestyle"], label=look["label"])
        axes.axhspan(*first[["min", "max"]], color=look["color"], alpha=_BAND_ALPHA, lw=0)
        if method_named(first["method"]).role is Role.PARENT:
            threshold = first["score"] - first["margin"]
            axes.axhline(threshold, color=style.INK, linestyle=":", label="Parent minus margin")
    pruned = by_series(rows[rows["target_sparsity"] > 0])
    has_bars = table["seeds"].max() > 1
    places = style.side_by_side(pruned) if has_bars else [s["target_sparsity"] for s in pruned]
    for series, x in zip(pruned, places, strict=True):
        look = style.line_look(series.iloc[0], table)
        look["label"] += notes.get(series["method"].iloc[0], "")
        style.draw_series(
            axes, pd.concat([x, series[["min", "score", "max"]]], axis="columns"), look
        )
        style.mark_verdicts(axes, x, series, look)


def _draw_trivial_score(axes: Axes, score: float) -> None:
    low, high = axes.get_ylim()
    if score > low - _NEAR * (high - low):
        axes.axhline(score, color="#999999", linestyle=(0, (6, 3)), label="Constant answer")
        axes.set_ylim(min(low, score - 0.05 * (high - low)), max(high, score + 0.05 * (high - low)))


def _relative_steps(table: pd.DataFrame) -> dict[str, str]:
    """Legend notes for the methods that find no tickets: their steps relative to the parent's."""
    table, notes = table.assign(panel=names.headings(table)), {}
    parent_steps = table[has_role(table, Role.PARENT)].groupby("panel")["steps"].mean()
    for method, rows in table[has_role(table, Role.PRUNING)].groupby("method"):
        if not method_named(str(method)).finds_tickets:
            times = (rows.groupby("panel")["steps"].mean() / parent_steps).agg(["min", "max"])
            # A parent that was given as it is took no steps.
            if np.isfinite(times).all():
                span = " to ".join(dict.fromkeys(numbers(times, ".1f")))
                notes[str(method)] = f" ({span}\N{MULTIPLICATION SIGN} steps)"
    return notes


def trivial_score(dataset: DatasetPlan, run: Run) -> float:
    """The best score on the run's test rows of giving them all one answer."""
    task = dataset.task_of(run)
    if not task.has_classes:
        return 0.0
    labels = task.encode(answers(dataset.folder(run), "test")["label"])
    distinct, counts = np.unique(labels, axis=0, return_counts=True)
    constants = list(distinct[np.argsort(-counts)[:_COMMONEST]])
    if isinstance(task, MultiLabel):
        constants.append(np.ones_like(labels[0]))
    return max(task.score(labels, np.broadcast_to(one, labels.shape)) for one in constants)
