"""How far masks agree between seeds and between methods, beside what chance gives."""

from collections.abc import Iterator
from itertools import combinations

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from winning_tickets.analysis.masks import overlap
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import Point, grouped
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.report.sheet import Block, Sheet
from winning_tickets.report.style import Plot, line_look, side_by_side, sparsity_axis

_CAPTION = (
    "Of the weights that either of two masks keeps, the share that both keep, as the mean over "
    "pairs of masks. Chance is two random masks with the same sparsity in each matrix."
)
_CHANCE: Json = {"marker": "_", "linestyle": ":"}
_OF_A_MASK = ("method", "criterion", "rewind", "target_sparsity")
# A method's points at one rewind, by sparsity, in the order of their seeds.
_Series = dict[float, list[Point]]


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    rows = []
    for (model, cleaning), masks in dataset.analyses.mask_counts.items():
        counts, series = dataset.summary(masks), _series(dataset, model, cleaning)
        rows += [_row(counts, "seeds", pairs) for pairs in _between_seeds(series)]
        rows += [_row(counts, "methods", pairs) for pairs in _between_methods(series)]
    return pd.DataFrame(rows).astype({"rewind": float, "other_rewind": float})


def _series(dataset: DatasetPlan, model: str, cleaning: str) -> list[_Series]:
    points = (p for p in dataset.points if (p.model, p.cleaning) == (model, cleaning))
    return list(grouped(p for p in points if p.has_own_mask).values())


def _between_seeds(series: list[_Series]) -> Iterator[list[tuple[Point, Point]]]:
    for by_sparsity in series:
        for seeds in by_sparsity.values():
            if len(seeds) > 1:
                yield list(combinations(seeds, 2))


def _between_methods(series: list[_Series]) -> Iterator[list[tuple[Point, Point]]]:
    """Pairs each mask with the nearest in sparsity, since methods reach different sparsities."""
    for one, other in combinations(series, 2):
        for sparsity, seeds in other.items():
            _, nearest = min((abs(candidate - sparsity), candidate) for candidate in one)
            yield list(zip(one[nearest], seeds, strict=True))


def _row(counts: Json, between: str, pairs: list[tuple[Point, Point]]) -> Json:
    shares = pd.DataFrame(
        [overlap(counts, one.run.fingerprint, other.run.fingerprint) for one, other in pairs],
        columns=["overlap", "chance"],
    )
    row: Json = {"model": pairs[0][0].model, "cleaning": pairs[0][0].cleaning, "between": between}
    for prefix, point in zip(("", "other_"), pairs[0], strict=True):
        row |= {prefix + name: point.key[name] for name in _OF_A_MASK}
    return row | {
        "pairs": len(pairs),
        "overlap": shares["overlap"].mean(),
        "min": shares["overlap"].min(),
        "max": shares["overlap"].max(),
        "chance": shares["chance"].mean(),
    }


def printed(table: pd.DataFrame) -> PrintedTable:
    others = zip(table["between"], names.point_names(table, "other_"), strict=True)
    columns = {
        "Mask": names.point_names(table),
        "Beside": ["Another seed" if between == "seeds" else mask for between, mask in others],
        "Overlap": numbers(table["overlap"], ".2f"),
        "By chance": numbers(table["chance"], ".2f"),
    }
    return PrintedTable.of(columns, _CAPTION, names.headings(table))


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    """For each model and cleaning: between seeds, and between the first method and the others."""
    first = table.iloc[0]
    is_first = pd.Series(names.series_names(table), table.index) == names.series_name(first)
    titles = {
        "seeds": "Between seeds",
        "methods": f"With {names.uncapitalised(names.series_name(first))}, same seed",
    }
    table = table[is_first | (table["between"] == "seeds")]
    # Later rewinds would crowd the figure; the table has them.
    # `~(a > b)` is not `a <= b` here: it also keeps the methods whose rewind is NaN.
    table = table[
        ~(table["other_rewind"] > first["rewind"]) | (table["other_method"] == first["method"])
    ]
    kinds, models = table["between"].unique(), names.by_model(table)
    layout = sheet.lay_out([Block(name, len(kinds), 10) for name in models])
    for rows, panels in zip(models.values(), layout.panels, strict=True):
        for between, axes in zip(kinds, panels, strict=True):
            _draw(axes, rows[rows["between"] == between], table)
            axes.set(title=titles[between], ylabel="Overlap")
    layout.panels[-1][-1].plot([], [], color="#888888", label="By chance", **_CHANCE)
    caption = f"{_CAPTION} It has its series' colour, and is often hidden by a random mask's line."
    return Plot(layout.finish(), table, caption)


def _draw(axes: Axes, rows: pd.DataFrame, table: pd.DataFrame) -> None:
    others = [f"other_{name}" for name in _OF_A_MASK[:-1]]
    lines = [series for _, series in rows.groupby(others, sort=False, dropna=False)]
    for series, x in zip(lines, side_by_side(lines, "other_target_sparsity"), strict=True):
        look = line_look(series.iloc[0], table, "other_")
        axes.plot(x, series["overlap"], **look)
        axes.plot(x, series["chance"], color=look["color"], **_CHANCE)
    sparsity_axis(axes, rows["other_target_sparsity"])
    axes.set_ylim(0, 1.05)
    axes.yaxis.set_major_formatter(PercentFormatter(xmax=1))
