"""The straight path between each run and its twin, and the barrier on it."""

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from winning_tickets.analysis.grouping import by_series
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names, style
from winning_tickets.report.printed import Columns, PrintedTable, numbers
from winning_tickets.report.sheet import Block, Sheet

_METHOD = (
    "A run's twin has its initial weights and its mask, and another order of batches. The barrier "
    "is how far the lowest test score on the straight path between their weights lies below the "
    "mean of its ends (Frankle et al. 2020)."
)


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    rows, metric = [], dataset.task.metric
    for point, path in dataset.analyses.interpolations:
        start, end = (
            {"alpha": alpha, "score": metrics[metric], "loss": metrics["loss"]}
            for alpha, metrics in enumerate(map(dataset.summary, (path.run, path.twin)))
        )
        places = [start, *dataset.summary(path)["points"], end]
        barrier = (start["score"] + end["score"]) / 2 - min(place["score"] for place in places)
        of_path = {"barrier": barrier, "metric": metric}
        of_path |= {"path": path.run.folder, "twin": path.twin.folder}
        rows += [point.key | {"seed": point.run.seed} | place | of_path for place in places]
    return pd.DataFrame(rows).astype({"rewind": float})


def printed(table: pd.DataFrame) -> PrintedTable:
    runs, twins = (table[table["alpha"] == alpha] for alpha in (0, 1))
    lowest = table.groupby("path")["score"].min()
    columns: Columns = {
        "Model": names.point_names(runs),
        "Run": numbers(runs["score"]),
        "Twin": numbers(twins["score"]),
        "Lowest between": numbers(runs["path"].map(lowest)),
        "Barrier in points": numbers(100 * runs["barrier"], "z.1f"),
    }
    caption = f"Test {names.metric_name(table)} of seed {table['seed'].iloc[0]}. {_METHOD}"
    return PrintedTable.of(columns, caption, names.headings(runs))


def plot(table: pd.DataFrame, sheet: Sheet) -> style.Plot:
    """For each model: a panel of paths for each pruned series, and one of all barriers."""
    models = {heading: _dense_and_pruned(rows) for heading, rows in names.by_model(table).items()}
    blocks = [Block(heading, len(panels) + 1, 11) for heading, (_, panels) in models.items()]
    layout = sheet.lay_out(blocks, share_y=False)
    for (dense, pruned), (*paths, barriers) in zip(models.values(), layout.panels, strict=True):
        for series, axes in zip(pruned, paths, strict=True):
            _draw_paths(axes, pd.concat([dense, series]), table["target_sparsity"])
            axes.set_title(names.series_name(series.iloc[0]))
        for axes in paths[1:]:
            axes.sharey(paths[0])
        paths[0].autoscale(axis="y")
        _draw_barriers(barriers, dense, pruned, table)
    caption = (
        f"Test {names.metric_name(table)} on the path from each run of seed "
        f"{table['seed'].iloc[0]} to its twin, and the barrier by sparsity. {_METHOD} Each is one "
        "pair, whose barrier includes half the gap between its ends."
    )
    return style.Plot(layout.finish(), table, caption)


def _dense_and_pruned(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """Without tickets, the parent's path has the panel."""
    dense = rows[rows["target_sparsity"] == 0]
    return dense, by_series(rows[rows["target_sparsity"] > 0]) or [dense]


def _draw_paths(axes: Axes, rows: pd.DataFrame, all_sparsities: pd.Series) -> None:
    pruned = sorted(set(all_sparsities) - {0})
    for path in by_series(rows.drop_duplicates(["path", "alpha"]), "target_sparsity"):
        look: Json = {"color": style.INK, "label": "Dense parent"}
        if sparsity := path["target_sparsity"].iloc[0]:
            shade = 0.2 + 0.6 * pruned.index(sparsity) / max(1, len(pruned) - 1)
            label = f"{names.percent(sparsity)} sparsity"
            look = {"color": colormaps["plasma"](shade), "label": label}
        axes.plot(path["alpha"], path["score"], **look)
    axes.set(xlabel="From the run to its twin", ylabel=f"Test {names.metric_name(rows)}")
    axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])


def _draw_barriers(
    axes: Axes, dense: pd.DataFrame, pruned: list[pd.DataFrame], table: pd.DataFrame
) -> None:
    axes.axhline(100 * dense["barrier"].iloc[0], color=style.INK)
    for series in pruned:
        runs = series[series["alpha"] == 0]
        look = style.line_look(runs.iloc[0], table)
        axes.plot(runs["target_sparsity"], 100 * runs["barrier"], **look)
    axes.set(title="Barriers", ylabel="Points")
    axes.set_ylim(0, max(2, axes.get_ylim()[1]))
    style.sparsity_axis(axes, table["target_sparsity"])
