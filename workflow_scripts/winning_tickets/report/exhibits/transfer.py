"""Each data set's tickets, trained on the others: the matrix of Chen et al. (2020)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from winning_tickets.analysis.comparisons import compare_transfers
from winning_tickets.analysis.grouping import POINT, looked_up
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import Columns, PrintedTable, numbers, points_gained
from winning_tickets.report.sheet import Block, Sheet, wrap
from winning_tickets.report.style import Plot

_JUDGED = ["difference", "lower", "upper", "verdict"]
_KEPT = ["seeds", "score", "parent_score", "margin", "metric", "path"]
# The size of a cell in ems.
_WIDE, _HIGH = 5.4, 3.2
_LONGEST_NAME = 7
# So that one set which fails wholly does not wash out the colours of the others.
_POINTS_OF_FULL_COLOUR = 10


def tabulate(dataset: DatasetPlan, verdicts: pd.DataFrame) -> pd.DataFrame:
    """The transfers to one data set, and its own tickets for the matrix's diagonal."""
    transfers = verdicts[verdicts["mask_from"].notna()]
    is_own = looked_up(verdicts, transfers.assign(mask_from=None, found=True), "found").notna()
    table = pd.concat([verdicts[is_own], transfers], ignore_index=True)[POINT + _JUDGED + _KEPT]
    beside_own = pd.DataFrame(compare_transfers(dataset), columns=POINT + _JUDGED)
    beside = {f"own_{name}": looked_up(table, beside_own, name) for name in _JUDGED}
    return table.assign(**beside).astype({f"own_{name}": float for name in _JUDGED[:3]})


def printed(table: pd.DataFrame) -> PrintedTable:
    table = table.sort_values("target_sparsity", kind="stable")
    headings = names.headings(table) + ", " + table["target_sparsity"].map(names.percent)
    own = table[[f"own_{name}" for name in _JUDGED]].rename(columns=lambda name: name[4:])
    columns: Columns = {
        "Mask from": table["mask_from"].astype("str").fillna("itself"),
        "Score": numbers(table["score"]),
        "Over the parent": points_gained(table),
        "Verdict": table["verdict"],
        "Over its own ticket": points_gained(own),
        "Verdict there": own["verdict"].astype("str").fillna(""),
    }
    caption = (
        f"{_what(table)} Points are gained on the test rows over that set's dense parent, and over "
        f"the ticket that it found itself, with the {names.interval_phrase(table['seeds'])}. A "
        f"run matches if it is shown to lose less than {names.margin_phrase(table)}."
    )
    return PrintedTable.of(columns, caption, headings, minor=["Score", "Verdict there"])


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    cells = table.assign(mask_from=table["mask_from"].astype("str").fillna(table["dataset"]))
    sets = list(dict.fromkeys([*cells["dataset"], *cells["mask_from"]]))
    ticks = [wrap(name, _LONGEST_NAME, lines=1) for name in sets]
    models = cells.groupby(names.headings(cells.drop(columns="dataset")), sort=False)
    width, panels = _WIDE * len(sets), models["target_sparsity"].nunique()
    blocks = [
        Block(str(name), count, _HIGH * len(sets), width, ticks, max_width=1.4 * width)
        for name, count in panels.items()
    ]
    layout = sheet.lay_out(blocks)
    has_room = width < sheet.width - _LONGEST_NAME
    for (_, rows), panels_of_model in zip(models, layout.panels, strict=True):
        for (_, matrix), axes in zip(rows.groupby("target_sparsity"), panels_of_model, strict=True):
            _draw(axes, matrix, sets, 100 * cells["difference"].abs().max(), has_room)
            axes.set_xticks(range(len(sets)), ticks)
            title = f"{names.percent(matrix['target_sparsity'].iloc[0])} sparsity"
            axes.set(title=title, xlabel="Trained and tested on", ylabel="Mask found on")
    caption = (
        f"{_what(table)} A cell has the points gained over that set's dense parent on the test "
        f"rows, as the mean of {names.counted(table['seeds'], 'seed')}"
        f"{', and the verdict' if has_room else ''}. Red is a loss. Each set's own ticket is on "
        "the diagonal."
    )
    return Plot(layout.finish(), table, caption)


def _draw(axes: Axes, rows: pd.DataFrame, sets: list[str], reach: float, has_room: bool) -> None:
    gains = 100 * rows.pivot_table("difference", "mask_from", "dataset")
    edges, reach = np.arange(len(sets) + 1) - 0.5, np.clip(reach, 1, _POINTS_OF_FULL_COLOUR)
    values = gains.reindex(index=sets, columns=sets).to_numpy(float).clip(-reach, reach) / reach
    # The scale is wider than the values, so that black text stays readable.
    axes.pcolormesh(edges, edges, values, cmap="RdBu", vmin=-1.8, vmax=1.8, ec="white")
    axes.grid(visible=False)
    for _, row in rows.iterrows():
        text = numbers([100 * row["difference"]], "+z.1f" if has_room else "+z.0f")[0]
        text += f"\n{row['verdict']}" if has_room else ""
        place = sets.index(row["dataset"]), sets.index(row["mask_from"])
        axes.text(*place, text, ha="center", va="center", size="small")


def _what(table: pd.DataFrame) -> str:
    method = names.uncapitalised(names.series_name(table.assign(mask_from=None).iloc[0]))
    return f"The mask of each data set's ticket ({method}), trained on the other sets."
