"""Whether a sparse run decides by the same words as its parent."""

import pandas as pd

from winning_tickets.analysis import word_scores
from winning_tickets.analysis.grouping import by_series, has_role
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import method_named
from winning_tickets.pruning.search import Role
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.report.sheet import Block, Sheet
from winning_tickets.report.style import INK, Plot, line_look, sparsity_axis

_ANOTHER_SEED = "Dense, another seed"
_MEASURES = {
    "rank_correlation": "Rank correlation",
    "top_words_overlap": "Overlap of the top words",
}


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    rows = []
    for point, *both in dataset.analyses.agreements:
        run, parent = (
            word_scores.read_word_scores(dataset.folder(scores))["attribution"] for scores in both
        )
        rows.append(
            point.key
            | {"seed": point.run.seed, "rows": len(run)}
            | {
                "rank_correlation": word_scores.mean_over_texts(
                    word_scores.rank_correlation, run, parent
                )
            }
            | {
                "top_words_overlap": 1
                - word_scores.mean_over_texts(word_scores.jaccard_distance, run, parent)
            }
        )
    return pd.DataFrame(rows).astype({"rewind": float})


def printed(table: pd.DataFrame) -> PrintedTable:
    runs = zip(has_role(table, Role.PARENT), names.series_names(table), strict=True)
    columns = {
        "Run": [_ANOTHER_SEED if is_parent else name for is_parent, name in runs],
        "Sparsity": map(names.percent, table["target_sparsity"]),
        **{title: numbers(table[name], ".2f") for name, title in _MEASURES.items()},
    }
    return PrintedTable.of(columns, _caption(table), names.headings(table))


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    models = names.by_model(table)
    layout = sheet.lay_out([Block(name, len(_MEASURES), 10) for name in models])
    for rows, panels in zip(models.values(), layout.panels, strict=True):
        for axes, (measure, title) in zip(panels, _MEASURES.items(), strict=True):
            for series in by_series(rows):
                if method_named(series["method"].iloc[0]).role is Role.PARENT:
                    axes.axhline(series[measure].item(), color=INK, label=_ANOTHER_SEED)
                else:
                    look = line_look(series.iloc[0], table)
                    axes.plot(series["target_sparsity"], series[measure], **look)
            lowest = min(0, rows[list(_MEASURES)].min().min() - 0.05)
            axes.set(title=title, ylabel="Agreement", ylim=(lowest, 1.05))
            sparsity_axis(axes, rows["target_sparsity"])
    return Plot(layout.finish(), table, _caption(table))


def _caption(table: pd.DataFrame) -> str:
    return (
        "Whether a run decides by the same words as the first seed's dense parent: Spearman's "
        "correlation of their Shapley values, and the Jaccard overlap of their top 20% of words. "
        f"Each is one seed's mean over {names.counted(table['rows'], 'test row')}."
    )
