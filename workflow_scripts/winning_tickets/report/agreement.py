"""Whether a sparse run decides by the same words as its parent."""

import pandas as pd
from matplotlib.figure import Figure

from winning_tickets.analysis.word_scores import (
    jaccard_distance,
    mean_over_texts,
    rank_correlation,
    read_word_scores,
)
from winning_tickets.report.runs import by_series
from winning_tickets.report.style import (
    METHOD_LOOKS,
    legend_below,
    line_look,
    row_for_each_model,
    sparsity_axis,
)
from winning_tickets.study.plan import Study

_MEASURES = {
    "rank_correlation": "Rank correlation of the words",
    "top_words_overlap": "Overlap of the top 20% of words",
}


def agreement_table(study: Study) -> pd.DataFrame:
    rows = []
    for point, *both in study.analyses.agreements:
        own, parent = (read_word_scores(study.folder(scores))["attribution"] for scores in both)
        rows.append(
            point.key
            | {"seed": point.run.seed, "rows": len(own)}
            | {"rank_correlation": mean_over_texts(rank_correlation, own, parent)}
            | {"top_words_overlap": 1 - mean_over_texts(jaccard_distance, own, parent)}
        )
    return pd.DataFrame(rows).astype({"rewind": float})


def agreement_figure(table: pd.DataFrame) -> Figure:
    figure, models = row_for_each_model(table, len(_MEASURES), height=2.6, sharey=True)
    for rows, panels in models:
        for axes, (measure, title) in zip(panels, _MEASURES.items(), strict=True):
            for (*_, method, rewind), series in by_series(rows):
                if method == "dense":
                    color = METHOD_LOOKS[method].color
                    axes.axhline(series[measure].item(), color=color, label="Dense, another seed")
                else:
                    axes.plot(
                        series["target_sparsity"], series[measure], **line_look(method, rewind)
                    )
            axes.set(title=title, ylim=(min(0, rows[measure].min()), 1.05))
            sparsity_axis(axes)
        panels[0].set_ylabel("Agreement with the parent")
    legend_below(
        figure, f"By Shapley values: mean over {table['rows'].max():,} test rows, one seed"
    )
    return figure
