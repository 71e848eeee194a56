"""Sparsity by layer and kind of matrix."""

import math
import re

import pandas as pd

from winning_tickets.analysis.grouping import POINT, by_series, methods_of
from winning_tickets.models.families import matrix_kind
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.report.sheet import LINE_HEIGHT, Block, Sheet, wrap
from winning_tickets.report.style import Plot, draw_heatmap

_ANNOTATED_CELL = 2.1
_KEY = [*POINT, "layer", "matrix", "weights"]


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    counts = {key: dataset.summary(masks) for key, masks in dataset.analyses.mask_counts.items()}
    rows = []
    for point in dataset.points:
        if point.has_own_mask:
            mask_counts = counts[point.model, point.cleaning]
            series = point.key.values()
            matrices = zip(
                mask_counts["weights"].items(),
                mask_counts["kept"][point.run.fingerprint],
                strict=True,
            )
            rows += [
                (*series, *_layer_and_kind(name), n, 1 - kept / n) for (name, n), kept in matrices
            ]
    table = pd.DataFrame(rows, columns=[*_KEY, "of_seed"]).astype(
        {"rewind": float, "layer": "Int64"}
    )
    seeds = table.groupby(_KEY, sort=False, dropna=False)["of_seed"]
    return seeds.agg(sparsity="mean", min="min", max="max").reset_index()


def _layer_and_kind(name: str) -> tuple[int | None, str]:
    """Layers count from 1. An embedding table is in no layer."""
    name = name.removesuffix(".weight")
    if not (match := re.search(r"\.(\d+)\.(.+)", name)):
        return None, name.rsplit(".", 1)[-1].replace("_", " ")
    return int(match[1]) + 1, matrix_kind(match[2])


def printed(table: pd.DataFrame) -> PrintedTable:
    kinds = table.assign(pruned=table["sparsity"] * table["weights"])
    sums = kinds.groupby([*POINT, "matrix"], sort=False, dropna=False)[["pruned", "weights"]].sum()
    masks = sums.reset_index()
    columns = {
        "Method": names.series_names(masks),
        "Target": map(names.percent, masks["target_sparsity"]),
        "Matrix": masks["matrix"],
        "Sparsity": numbers(masks["pruned"] / masks["weights"], ".1%"),
    }
    caption = "The sparsity of each kind of matrix, over all layers and seeds."
    return PrintedTable.of(columns, caption, names.headings(masks))


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    is_new = [not method.copies_sparsity_by_matrix for method in methods_of(table)]
    masks = by_series(table[is_new])
    sparsest = [rows[rows["target_sparsity"] == rows["target_sparsity"].max()] for rows in masks]
    shown = pd.concat(sparsest)
    # The colours span what occurs, or masks at 95% would be dark all over.
    models, lightest = (
        names.by_model(shown),
        min(math.floor(100 * shown["sparsity"].min()) / 100, 0.99),
    )
    layout = sheet.lay_out([_block(name, rows, sheet) for name, rows in models.items()])
    for rows, panels in zip(models.values(), layout.panels, strict=True):
        for mask, axes in zip(by_series(rows), panels, strict=True):
            grid = mask.pivot_table("sparsity", _layers(mask), "matrix", sort=False)
            draw_heatmap(axes, grid, _has_room_for_numbers(rows, sheet), lightest)
            axes.set_xticks(
                range(grid.shape[1]), [wrap(kind, 14, lines=1) for kind in grid.columns]
            )
            axes.set(title=names.point_name(mask.iloc[0]), ylabel="Layer")
    caption = (
        "The percentage of each matrix that a method's sparsest mask prunes, as the mean over "
        f"seeds. Colours go from light at {lightest:.0%} to dark at 100%."
    )
    return Plot(layout.finish(), shown, caption)


def _block(heading: str, rows: pd.DataFrame, sheet: Sheet) -> Block:
    layers = list(_layers(rows).unique())
    cell = _ANNOTATED_CELL if _has_room_for_numbers(rows, sheet) else LINE_HEIGHT
    width = max(10, cell * rows["matrix"].nunique())
    panels, height = len(by_series(rows)), 0.5 + 1.4 * len(layers)
    return Block(heading, panels, height, min_width=width, y_labels=layers, max_width=1.5 * width)


def _has_room_for_numbers(rows: pd.DataFrame, sheet: Sheet) -> bool:
    return _ANNOTATED_CELL * rows["matrix"].nunique() < sheet.width - 6


def _layers(rows: pd.DataFrame) -> pd.Series:
    return rows["layer"].astype("string").fillna("Input")
