"""Sparsity by layer and kind of matrix."""

import re
import textwrap

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from winning_tickets.report.runs import by_series
from winning_tickets.report.style import series_name
from winning_tickets.study.plan import Study

# By the end of a name in BERT, RoBERTa or DistilBERT. Others keep their own.
_KINDS = {
    "query": r"\.(query|q_lin)$",
    "key": r"\.(key|k_lin)$",
    "value": r"\.(value|v_lin)$",
    "attention output": r"attention\.(output\.dense|out_lin)$",
    "feed-forward in": r"(intermediate\.dense|lin1)$",
    "feed-forward out": r"(output\.dense|lin2)$",
}
_KEY = ["model", "cleaning", "method", "rewind", "target_sparsity", "layer", "matrix", "weights"]


def layers_table(study: Study) -> pd.DataFrame:
    counts = {key: study.summary(masks) for key, masks in study.analyses.mask_counts.items()}
    rows = []
    for point in study.points:
        if point.has_own_mask:
            own = counts[point.model, point.cleaning]
            series = (point.model, point.cleaning, point.method, point.rewind, point.run.sparsity)
            matrices = zip(own["weights"].items(), own["kept"][point.run.fingerprint], strict=True)
            rows += [(*series, *_place(name), n, 1 - kept / n) for (name, n), kept in matrices]
    table = pd.DataFrame(rows, columns=[*_KEY, "of_seed"]).astype(
        {"rewind": float, "layer": "Int64"}
    )
    seeds = table.groupby(_KEY, sort=False, dropna=False)["of_seed"]
    return seeds.agg(sparsity="mean", min="min", max="max").reset_index()


def _place(name: str) -> tuple[int | None, str]:
    """The layer, from 1, and the kind. An embedding table is in no layer."""
    name = name.removesuffix(".weight")
    if not (found := re.search(r"\.(\d+)\.(.+)", name)):
        return None, name.rsplit(".", 1)[-1].replace("_", " ")
    kinds = (kind for kind, ending in _KINDS.items() if re.search(ending, found[2]))
    return int(found[1]) + 1, next(kinds, found[2])


def layers_figure(table: pd.DataFrame) -> Figure:
    """A row for each model and cleaning, with the sparsest mask of each method's first rewind."""
    # A random mask has its ticket's sparsity in every matrix.
    table = table[table["method"] != "random_mask"]
    methods = list(table["method"].unique())
    models = table.groupby(["model", "cleaning"], sort=False)
    heights = [1.2 + 0.2 * rows["layer"].nunique(dropna=False) for _, rows in models]
    width = 0.5 + 0.27 * table["matrix"].nunique()
    figure = Figure(
        figsize=(max(4, 0.6 + width * len(methods)), 0.9 + sum(heights)), layout="constrained"
    )
    parts = figure.subfigures(len(models), height_ratios=heights, squeeze=False)[:, 0]
    for ((model, cleaning), rows), part in zip(models, parts, strict=True):
        part.suptitle(textwrap.fill(f"{model}, {cleaning} cleaning", 60))
        panels = part.subplots(1, len(methods), squeeze=False)[0]
        for method, axes in zip(methods, panels, strict=True):
            _, series = next(by_series(rows[rows["method"] == method]))
            _draw(axes, series[series["target_sparsity"] == series["target_sparsity"].max()])
        panels[0].set_ylabel("Layer")
    figure.supxlabel("Percent of each matrix that is pruned, as the mean over seeds", size="medium")
    return figure


def _draw(axes: Axes, rows: pd.DataFrame) -> None:
    layer = rows["layer"].astype("string").fillna("Input")
    grid = rows.pivot_table("sparsity", index=layer, columns="matrix", sort=False)
    sns.heatmap(
        100 * grid,
        vmin=0,
        vmax=100,
        cmap="mako_r",
        annot=True,
        fmt=".0f",
        annot_kws={"size": "small"},
        cbar=False,
        xticklabels=True,
        yticklabels=True,
        ax=axes,
    )
    first = rows.iloc[0]
    name = series_name(first["method"], first["rewind"])
    axes.set(title=f"{name}, {100 * first['target_sparsity']:.4g}%", xlabel="", ylabel="")
    axes.tick_params(axis="x", rotation=90)
    axes.tick_params(axis="y", rotation=0)
    axes.grid(visible=False)
