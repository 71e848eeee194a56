"""Losses and the validation score by epoch, and the training loss within epochs."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from winning_tickets.analysis.grouping import POINT, by_series, dense_and_sparsest, methods_of
from winning_tickets.artifacts import upgrades
from winning_tickets.artifacts.file_names import HISTORY, LOSSES
from winning_tickets.files import Json, intact, require
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.sheet import Block, Sheet
from winning_tickets.report.style import Plot, draw_series, line_look, side_by_side

_LOSSES = {"train_loss": "Training loss", "validation_loss": "Validation loss"}


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    rows, intervals = [], []
    for point in (point for point in dense_and_sparsest(dataset) if point.run.trains):
        history = upgrades.history(pd.read_csv(require(dataset.folder(point.run), HISTORY)))
        if point.run.teacher:
            # The distillation loss is not comparable with the task's.
            history["train_loss"] = float("nan")
        key = point.key | {"seed": point.run.seed}
        rows += [key | row for row in history.to_dict("records")]
        if (path := dataset.folder(point.run) / LOSSES).exists() and not point.run.teacher:
            intervals += [key | row for row in _intervals(path, history)]
    table = pd.DataFrame(rows).assign(metric=dataset.task.metric)
    table = pd.concat([table, pd.DataFrame(intervals)], ignore_index=True)
    return table.astype({"rewind": float, "steps": "Int64"}).assign(metric=dataset.task.metric)


def _intervals(path: Path, history: pd.DataFrame) -> list[Json]:
    """Rows that leave the epochs' columns empty."""
    losses = pd.read_csv(intact(path)).rename(columns={"loss": "interval_loss"})
    losses["epochs_done"] = losses["step"] / history["steps"].iloc[0]
    return [{str(name): value for name, value in row.items()} for row in losses.to_dict("records")]


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    models = names.by_model(table)
    measures = _LOSSES | {"validation_score": f"Validation {names.metric_name(table)}"}
    layout = sheet.lay_out([Block(name, len(measures), 9) for name in models], share_y=False)
    for rows, panels in zip(models.values(), layout.panels, strict=True):
        for axes, (measure, label) in zip(panels, measures.items(), strict=True):
            _draw(axes, rows, measure, table)
            axes.set(xlabel="Epoch", ylabel=label, xlim=(0, rows["epoch"].max() + 0.4))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    seeds = table.groupby(POINT, dropna=False)["seed"].nunique()
    caption = (
        "Training of the dense models, and of each method at its highest sparsity. "
        f"Each point is {names.seed_range_phrase(seeds)}. A run counts until it stops."
    )
    if "interval_loss" in table:
        caption += " The training loss is the seeds' mean over the steps since the point before."
    without_loss = table[table["steps"].notna() & table["train_loss"].isna()]
    if distilled := dict.fromkeys(method.label for method in methods_of(without_loss)):
        caption += f" The training loss of distilled runs ({', '.join(distilled)}) is not shown."
    return Plot(layout.finish(), table, caption)


def _draw(axes: Axes, rows: pd.DataFrame, measure: str, table: pd.DataFrame) -> None:
    runs = by_series(rows, "target_sparsity")
    for series, x in zip(runs, side_by_side(runs, "epoch"), strict=True):
        look = line_look(series.iloc[0], table) | {"label": names.point_name(series.iloc[0])}
        if measure == "train_loss" and "interval_loss" in series and series["step"].notna().any():
            losses = series.groupby("epochs_done")["interval_loss"].mean()
            axes.plot(losses, color=look["color"], linestyle=look["linestyle"], linewidth=0.8)
        else:
            epochs = series.groupby(x)[measure].agg(["min", "mean", "max"]).reset_index()
            draw_series(axes, epochs, look)
