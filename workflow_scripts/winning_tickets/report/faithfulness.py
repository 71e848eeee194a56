"""How faithful each explainer is, and how well its local model fits."""

import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import norm

from winning_tickets.files import Json
from winning_tickets.report.style import EXPLAINERS, draw_intervals, row_for_each_model
from winning_tickets.study.plan import Study

_MEASURES = {
    "comprehensiveness": "Comprehensiveness\n(higher is better)",
    "sufficiency": "Sufficiency\n(lower is better)",
}
_SATURATED = 0.99


def faithfulness_table(study: Study) -> pd.DataFrame:
    rows = []
    for (model, cleaning), explained in study.analyses.explained.items():
        texts = pd.DataFrame(study.summary(explained)["faithfulness"]).astype({"fit": float})
        for explainer, own in texts.groupby("explainer", sort=False):
            rows.append({"model": model, "cleaning": cleaning, "explainer": explainer} | _row(own))
    return pd.DataFrame(rows)


def _row(texts: pd.DataFrame) -> Json:
    row: Json = {"rows": len(texts)}
    for name in _MEASURES:
        mean, half_width = texts[name].mean(), norm.ppf(0.95) * texts[name].sem()
        row |= {name: mean, f"{name}_lower": mean - half_width, f"{name}_upper": mean + half_width}
    saturated = texts[texts["probability"] > _SATURATED]
    for prefix, some in (("", texts), ("saturated_", saturated)):
        row[f"{prefix}rows"] = len(some)
        row |= {prefix + name: some[name].dropna().median() for name in ("fit", "largest_weight")}
    return row


def faithfulness_figure(table: pd.DataFrame) -> Figure:
    figure, models = row_for_each_model(table, panels=3, height=1.5, sharey=True)
    for rows, (*panels, of_fit) in models:
        names = rows["explainer"].map(EXPLAINERS)
        for axes, (measure, label) in zip(panels, _MEASURES.items(), strict=True):
            draw_intervals(axes, names, rows[[f"{measure}_lower", measure, f"{measure}_upper"]])
            axes.set_xlabel(label)
        draw_intervals(of_fit, names, rows[["fit"] * 3])
        of_fit.set(xlabel="Fit of the local model\n(median R\N{SUPERSCRIPT TWO})", xlim=(0, 1.05))
    note = f"Probability lost: mean and 90% interval over {table['rows'].max():,} test rows"
    figure.supxlabel(note, size="medium")
    return figure
