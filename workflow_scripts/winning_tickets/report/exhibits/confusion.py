"""Confusion matrices of the dense models, and of each method at its highest sparsity."""

import pandas as pd

from winning_tickets.analysis.grouping import POINT, by_series, dense_and_sparsest
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.sheet import Block, Sheet, wrap
from winning_tickets.report.style import Plot, draw_heatmap

_LONGEST_NAME = 7
# The side of a cell in ems, with room for a number and without.
_ANNOTATED_CELL, _PLAIN_CELL = 2.2, 1.5


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    cells = []
    for point in dense_and_sparsest(dataset):
        metrics = dataset.summary(point.run)
        cells += [
            point.key | {"label": label, "prediction": prediction, "rows": rows}
            for label, row in zip(metrics["classes"], metrics["confusion"], strict=True)
            for prediction, rows in zip(metrics["classes"], row, strict=True)
        ]
    seeds = pd.DataFrame(cells).astype({"rewind": float})
    by_cell = seeds.groupby([*POINT, "label", "prediction"], sort=False, dropna=False)
    table = by_cell["rows"].agg(seeds="size", rows="mean").reset_index()
    class_rows = table.groupby([*POINT, "label"], dropna=False)["rows"].transform("sum")
    return table.assign(share=table["rows"] / class_rows)


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    room = sheet.width - _LONGEST_NAME - 4
    recalls = (
        table[table["label"] == table["prediction"]].groupby("label", sort=False)["share"].mean()
    )
    hardest = recalls.nsmallest(int(room / _PLAIN_CELL)).index
    classes = [label for label in recalls.index if label in hardest]
    table = table[table["label"].isin(classes) & table["prediction"].isin(classes)]

    cell = _ANNOTATED_CELL if _ANNOTATED_CELL * len(classes) <= room else _PLAIN_CELL
    side = max(cell * len(classes), 8)
    ticks = [wrap(label, _LONGEST_NAME, lines=1) for label in classes]
    matrices = by_series(table)
    is_one_model = len(models := names.by_model(table)) == 1
    heading = next(iter(models)) if is_one_model else names.with_data("Predictions", table)
    block = Block(
        heading, len(matrices), side - 2, min_width=side, y_labels=ticks, max_width=1.4 * side
    )
    layout = sheet.lay_out([block])
    members = names.member_names(table)
    for rows, axes in zip(matrices, layout.panels[0], strict=True):
        shares = rows.pivot_table("share", "label", "prediction", dropna=False)
        draw_heatmap(axes, shares.loc[classes, classes], annotate=cell == _ANNOTATED_CELL)
        axes.set_xticks(range(len(ticks)), ticks)
        title = names.point_name(rows.iloc[0])
        title = title if is_one_model else f"{members[rows.index[0]]}\n{title}"
        axes.set(title=title, xlabel="Predicted", ylabel="True class")

    caption = (
        "Confusion matrices of the dense models, and of each method at its highest sparsity. A "
        "cell is the percentage of a true class's test rows that get a prediction, over "
        f"{names.counted(table['seeds'], 'seed')}. Darker is more."
    )
    if len(classes) < len(recalls):
        caption += f" Of {len(recalls)} classes, the {len(classes)} that are missed most are shown."
    return Plot(layout.finish(), table, caption)
