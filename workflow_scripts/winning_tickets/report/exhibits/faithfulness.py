"""How faithful each explainer is, and how well its local model fits."""

import pandas as pd

from winning_tickets.analysis.paired import Z
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers, with_bounds
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import Plot, draw_intervals

_MEASURES = {
    "comprehensiveness": "Comprehensiveness\n(higher is better)",
    "sufficiency": "Sufficiency\n(lower is better)",
}
# A prediction counts as saturated above this probability.
_SATURATED = 0.99


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    rows = []
    for (model, cleaning), explained in dataset.analyses.explained.items():
        texts = pd.DataFrame(dataset.summary(explained)["faithfulness"]).astype({"fit": float})
        for explainer, scores in texts.groupby("explainer", sort=False):
            rows.append(
                {"model": model, "cleaning": cleaning, "explainer": explainer}
                | _row(scores)
                | {"seed": explained.run.seed, "path": explained.run.folder}
            )
    return pd.DataFrame(rows)


def _row(texts: pd.DataFrame) -> Json:
    row: Json = {"rows": len(texts)}
    for name in _MEASURES:
        mean, half_width = texts[name].mean(), Z * texts[name].std() / len(texts) ** 0.5
        row |= {name: mean, f"{name}_lower": mean - half_width, f"{name}_upper": mean + half_width}
    saturated = texts[texts["probability"] > _SATURATED]
    for prefix, subset in (("", texts), ("saturated_", saturated)):
        row[f"{prefix}rows"] = len(subset)
        row |= {prefix + name: subset[name].dropna().median() for name in ("fit", "largest_weight")}
    return row


def printed(table: pd.DataFrame) -> PrintedTable:
    columns = {
        "Explainer": list(table["explainer"].map(names.EXPLAINERS)),
        **{
            name.capitalize(): with_bounds(table[[name, f"{name}_lower", f"{name}_upper"]], "z.2f")
            for name in _MEASURES
        },
        "Fit": numbers(table["fit"], ".2f"),
    }
    return PrintedTable.of(columns, _caption(table), names.headings(table))


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    models = names.by_model(table)
    labels = table["explainer"].map(names.EXPLAINERS)
    layout = sheet.lay_out([sheet.named_rows(n, 3, labels[own.index]) for n, own in models.items()])
    for rows, (*panels, fit_panel) in zip(models.values(), layout.panels, strict=True):
        for axes, (measure, label) in zip(panels, _MEASURES.items(), strict=True):
            draw_intervals(axes, rows[[f"{measure}_lower", measure, f"{measure}_upper"]])
            axes.set_xlabel(label)
        draw_intervals(fit_panel, rows[["fit"] * 3])
        fit_panel.set(xlabel=f"Fit ({names.R_SQUARED})", xlim=(0, 1.05))
    return Plot(layout.finish(), table, _caption(table))


def _caption(table: pd.DataFrame) -> str:
    return (
        "The probability that a prediction loses without an explainer's top words "
        "(comprehensiveness), and with only them (sufficiency): the mean of "
        f"{names.counted(table['rows'], 'test row')}, with its 90% interval. The fit is the median "
        f"{names.R_SQUARED} of the explainer's local model. "
        f"They explain {names.explained_run(table)}."
    )
