"""How much the seed matters."""

import math
from itertools import combinations

import pandas as pd

from winning_tickets.analysis import word_scores
from winning_tickets.analysis.paired import Difference, Scored, answers, compare_scored
from winning_tickets.artifacts.analyses import WordScores
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.plan.series import AVERAGED, method_named
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, with_bounds
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import Plot, draw_intervals

_NOT_AVERAGED = AVERAGED[None].name

# For each column: which word scores it compares between seeds, and by which measure.
_WORD_MEASURES = {
    "attention_entropy": ("attention", word_scores.relative_entropy),
    "attention_jaccard": ("attention", word_scores.jaccard_distance),
    "attribution_jaccard": ("attribution", word_scores.jaccard_distance),
}
_PANELS = {
    "score": "Test {metric}",
    "gap": "Gap in {metric}",
    "flips": "Predictions that flip",
    "attention_entropy": "Attention: relative entropy",
    "attention_jaccard": "Attention: Jaccard distance",
    "attribution_jaccard": "Shapley: Jaccard distance",
}


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    groups = dataset.analyses.over_seeds
    task = dataset.task_of(dataset.baselines[0].run)
    tested = {
        key: [Scored.of(answers(dataset.folder(scores.run), "test"), task) for scores in seeds]
        for key, seeds in groups.items()
    }
    rows = []
    for (model, cleaning, averaging), seeds in groups.items():
        own = tested[model, cleaning, averaging]
        plain = tested.get((model, cleaning, _NOT_AVERAGED))
        row: Json = {"model": model, "cleaning": cleaning, "averaging": averaging}
        scores = pd.Series(seed.estimate.score for seed in own)
        row |= {"seeds": len(seeds)} | _over_seeds(dataset, seeds, own, scores)
        row |= dict.fromkeys(Difference._fields, math.nan)
        if plain and averaging != _NOT_AVERAGED:
            row |= compare_scored(own, plain)._asdict()
        rows.append(
            row | {"metric": task.metric, "score_sd": scores.std()} | _spread("score", scores)
        )
    return pd.DataFrame(rows)


def _over_seeds(
    dataset: DatasetPlan, seeds: list[WordScores], tested: list[Scored], score: pd.Series
) -> Json:
    accuracy = pd.Series(seed.answers["right"].mean() for seed in tested)
    words = [word_scores.read_word_scores(dataset.folder(scores)) for scores in seeds]
    predicted = [seed.answers["prediction"] for seed in tested]
    pairs = pd.DataFrame(
        {"gap": abs(score[a] - score[b]), "flips": (predicted[a] != predicted[b]).mean()}
        | {
            name: word_scores.mean_over_texts(measure, words[a][scores], words[b][scores])
            for name, (scores, measure) in _WORD_MEASURES.items()
        }
        for a, b in combinations(range(len(seeds)), 2)
    )
    if not dataset.task.has_classes:
        # Predicted scores are never exactly right, or exactly alike.
        accuracy[:] = pairs["flips"] = math.nan
    row: Json = {"pairs": len(pairs), "rows": len(words[0]), "accuracy_sd": accuracy.std()}
    for name, values in {"accuracy": accuracy, **pairs}.items():
        row |= _spread(name, values)
    return row


def _spread(name: str, values: pd.Series) -> Json:
    return {name: values.mean(), f"{name}_min": values.min(), f"{name}_max": values.max()}


def _panels(table: pd.DataFrame) -> dict[str, str]:
    titles = {
        name: title.format(metric=names.metric_name(table)) for name, title in _PANELS.items()
    }
    if table["flips"].isna().all():
        del titles["flips"]
    return titles


def printed(table: pd.DataFrame) -> PrintedTable:
    cells = [
        (heading, title, cell)
        for heading, (_, row) in zip(_row_names(table), table.iterrows(), strict=True)
        for name, title in _panels(table).items()
        for cell in with_bounds(row[[name, f"{name}_min", f"{name}_max"]].to_frame().T)
    ]
    headings, measures, values = zip(*cells, strict=True)
    return PrintedTable.of({"Measure": measures, "Mean": values}, _caption(table), headings)


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    title = names.with_data("Seeds", table)
    layout = sheet.lay_out([sheet.named_rows(title, len(_panels(table)), _row_names(table))])
    for axes, (name, label) in zip(layout.panels[0], _panels(table).items(), strict=True):
        draw_intervals(axes, table[[f"{name}_min", name, f"{name}_max"]])
        axes.set_xlabel(label)
        if name != "score":
            axes.set_xlim(0, 1.1 * table[f"{name}_max"].fillna(0).max() or 1)
    return Plot(layout.finish(), table, _caption(table))


def _row_names(table: pd.DataFrame) -> pd.Series:
    if (table["averaging"] == _NOT_AVERAGED).all():
        return names.member_names(table)
    ways = table["averaging"].map(lambda name: method_named(name).label)
    return names.member_names(table) + ", " + ways


def _caption(table: pd.DataFrame) -> str:
    return (
        "How far the dense models' seeds differ. "
        f"{names.metric_heading(table)} is {names.seed_range_phrase(table['seeds'])}, and "
        f"the rest is the same over their {names.counted(table['pairs'], 'pair')}. Attention and "
        f"Shapley values are compared on {names.counted(table['rows'], 'test row')}."
    )
