"""What is left of each layer of a cut model."""

import pandas as pd

from winning_tickets.analysis.grouping import POINT, by_series
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.report.sheet import Block, Sheet
from winning_tickets.report.style import Plot, draw_heatmap

_UNITS = {"heads": "Heads", "neurons": "Neurons"}
# Runs from before 0.9 do not say.
_SIZES = ["width", "head_size"]
_CELL = 2.2


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    rows = []
    for point in (point for point in dataset.ticket_search if point.run.is_reshaped):
        metrics = dataset.summary(point.run)
        left = dict(enumerate(metrics["layers"]))
        for index, whole in enumerate(metrics["uncut_layers"]):
            counts = {unit: left.get(index, {}).get(unit, 0) for unit in _UNITS}
            counts |= {f"parent_{unit}": whole[unit] for unit in _UNITS}
            rows.append(
                point.key
                | {"layer": index + 1}
                | counts
                | {key: metrics.get(key) for key in _SIZES}
            )
    seeds = pd.DataFrame(rows).astype(dict.fromkeys(["rewind", *_SIZES], float))
    return seeds.groupby([*POINT, "layer"], sort=False, dropna=False).mean().reset_index()


def printed(table: pd.DataFrame) -> PrintedTable:
    columns = {
        "Method": names.series_names(table),
        "Cut out": map(names.percent, table["target_sparsity"]),
        "Layer": map(str, table["layer"]),
        **{heading: numbers(table[unit], ",.4g") for unit, heading in _UNITS.items()},
    }
    if "narrow" in set(table["method"]):
        columns |= {
            "Width": numbers(table["width"], "g"),
            "Head size": numbers(table["head_size"], "g"),
        }
    caption = "The attention heads and feed-forward neurons that are left, as the mean over seeds."
    return PrintedTable.of(columns, caption, names.headings(table))


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    models = names.by_model(table)
    layout = sheet.lay_out([_block(heading, rows) for heading, rows in models.items()])
    for rows, panels in zip(models.values(), layout.panels, strict=True):
        grids = ((own, unit) for own in by_series(rows) for unit in _UNITS)
        for (own, unit), axes in zip(grids, panels, strict=True):
            shares = own.assign(left=own[unit] / own[f"parent_{unit}"])
            grid = shares.pivot_table("left", "layer", "target_sparsity")
            draw_heatmap(axes, grid, annotate=_CELL * grid.shape[1] < sheet.width - 6)
            axes.set_xticks(range(grid.shape[1]), map(names.percent, grid.columns.to_numpy(float)))
            title = f"{names.series_name(own.iloc[0])}: {unit}"
            axes.set(title=title, xlabel="Cut out", ylabel="Layer")
    caption = (
        "The percentage of each layer's attention heads and feed-forward neurons that is left, by "
        "the share of the encoder's weights that is cut out, as the mean over seeds. "
        "Darker is more."
    )
    return Plot(layout.finish(), table, caption)


def _block(heading: str, rows: pd.DataFrame) -> Block:
    layers = list(map(str, rows["layer"].unique()))
    width = max(9, _CELL * rows["target_sparsity"].nunique())
    panels, height = len(_UNITS) * len(by_series(rows)), 0.5 + 1.4 * len(layers)
    return Block(heading, panels, height, min_width=width, y_labels=layers, max_width=1.5 * width)
