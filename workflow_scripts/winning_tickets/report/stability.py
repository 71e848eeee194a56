"""How much the seed matters."""

from itertools import combinations

import pandas as pd
from matplotlib.figure import Figure

from winning_tickets.analysis.paired import Difference, answers, compare
from winning_tickets.analysis.word_scores import (
    jaccard_distance,
    mean_over_texts,
    read_word_scores,
    relative_entropy,
)
from winning_tickets.files import Json
from winning_tickets.report.style import WIDTH, draw_intervals
from winning_tickets.study.analyses import WordScores
from winning_tickets.study.plan import Study

# A column, with the scores that it compares and how.
_OF_WORDS = {
    "attention_entropy": ("attention", relative_entropy),
    "attention_jaccard": ("attention", jaccard_distance),
    "attribution_jaccard": ("attribution", jaccard_distance),
}
_PANELS = {
    "accuracy": "Test accuracy",
    "gap": "Gap in accuracy",
    "flips": "Predictions that flip",
    "attention_entropy": "Attention: relative entropy",
    "attention_jaccard": "Attention: Jaccard distance",
    "attribution_jaccard": "Shapley: Jaccard distance",
}
_AVERAGING = {"plain": "Plain", "aswa": "ASWA", "naswa": "NASWA"}


def stability_table(study: Study) -> pd.DataFrame:
    groups = study.analyses.over_seeds
    tested = {
        key: [answers(study.folder(scores.run), "test") for scores in seeds]
        for key, seeds in groups.items()
    }
    rows = []
    for (model, cleaning, way), seeds in groups.items():
        own, plain = tested[model, cleaning, way], tested.get((model, cleaning, "plain"), [])
        row: Json = {"model": model, "cleaning": cleaning, "averaging": way, "seeds": len(seeds)}
        row |= _over_seeds(study, seeds, own) | dict.fromkeys(Difference._fields, float("nan"))
        rows.append(row | (compare(own, plain)._asdict() if plain and way != "plain" else {}))
    return pd.DataFrame(rows)


def _over_seeds(study: Study, seeds: list[WordScores], tested: list[pd.DataFrame]) -> Json:
    accuracy = pd.Series(rows["right"].mean() for rows in tested)
    words = [read_word_scores(study.folder(scores)) for scores in seeds]
    predicted = [rows["prediction"].sort_index() for rows in tested]
    pairs = pd.DataFrame(
        {"gap": abs(accuracy[a] - accuracy[b]), "flips": (predicted[a] != predicted[b]).mean()}
        | {
            name: mean_over_texts(measure, words[a][scores], words[b][scores])
            for name, (scores, measure) in _OF_WORDS.items()
        }
        for a, b in combinations(range(len(seeds)), 2)
    )
    row: Json = {"pairs": len(pairs), "rows": len(words[0]), "accuracy_sd": accuracy.std()}
    for name, values in {"accuracy": accuracy, **pairs}.items():
        row |= {name: values.mean(), f"{name}_min": values.min(), f"{name}_max": values.max()}
    return row


def stability_figure(table: pd.DataFrame) -> Figure:
    named = table.assign(averaging=table["averaging"].map(_AVERAGING))
    varying = [name for name in ("model", "cleaning", "averaging") if table[name].nunique() > 1]
    names = named[varying or ["model"]].agg(", ".join, axis="columns")
    figure = Figure(figsize=(WIDTH + 0.7, 1.6 + 0.65 * len(table)), layout="constrained")
    panels = figure.subplots(2, 3, sharey=True).flat
    for axes, (name, label) in zip(panels, _PANELS.items(), strict=True):
        draw_intervals(axes, names, table[[f"{name}_min", name, f"{name}_max"]])
        axes.set_xlabel(label)
        if name != "accuracy":
            axes.set_xlim(0, 1.1 * table[f"{name}_max"].fillna(0).max() or 1)
    seeds, pairs = table[["seeds", "pairs"]].iloc[0]
    note = f"Mean, minimum and maximum over {seeds} seeds, or over their {pairs} pair(s)"
    figure.supxlabel(note, size="medium")
    return figure
