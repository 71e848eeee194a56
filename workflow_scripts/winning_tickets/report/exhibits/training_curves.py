"""Losses and the validation score by epoch."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from winning_tickets.files import require
from winning_tickets.report import names
from winning_tickets.report.grouping import (
    POINT,
    by_model,
    by_series,
    dense_and_sparsest,
    methods_of,
)
from winning_tickets.report.sheet import Block, Sheet
from winning_tickets.report.style import Plot, draw_series, line_look
from winning_tickets.stages.file_names import HISTORY
from winning_tickets.study.plan import Study

_LOSSES = {"train_loss": "Training loss", "validation_loss": "Validation loss"}


def tabulate(study: Study) -> pd.DataFrame:
    rows = []
    for point in (point for point in dense_and_sparsest(study) if not point.run.is_given):
        history = pd.read_csv(require(study.folder(point.run), HISTORY))
        # Version 0.2 stored no score, since accuracy was the only metric.
        history["validation_score"] = history.get(
            "validation_score", history["validation_accuracy"]
        )
        if point.run.teacher:
            # The distillation loss is not comparable with the task's.
            history["train_loss"] = float("nan")
        rows += [point.key | {"seed": point.run.seed} | row for row in history.to_dict("records")]
    return pd.DataFrame(rows).astype({"rewind": float}).assign(metric=study.task.metric)


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    models = by_model(table)
    measures = _LOSSES | {"validation_score": f"Validation {names.metric_name(table)}"}
    layout = sheet.lay_out([Block(name, len(measures), 9) for name in models], share_y=False)
    for rows, panels in zip(models.values(), layout.panels, strict=True):
        for axes, (measure, label) in zip(panels, measures.items(), strict=True):
            for (*_, method, rewind, sparsity), series in by_series(rows, "target_sparsity"):
                epochs = series.groupby("epoch")[measure].agg(["min", "mean", "max"]).reset_index()
                name = names.point_name(method, rewind, sparsity)
                draw_series(axes, epochs, line_look(method, rewind) | {"label": name})
            axes.set(xlabel="Epoch", ylabel=label, xlim=(0.5, rows["epoch"].max() + 0.5))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    seeds = table.groupby(POINT, dropna=False)["seed"].nunique()
    caption = (
        "Training of the dense models, and of each method at its highest sparsity. "
        f"Each point is {names.seed_range_phrase(seeds)}. A run counts until it stops."
    )
    if distilled := dict.fromkeys(m.label for m in methods_of(table[table["train_loss"].isna()])):
        caption += f" The training loss of distilled runs ({', '.join(distilled)}) is not shown."
    return Plot(layout.finish(), table, caption)
