"""The best and worst predictions, word by word."""

import re
import textwrap
from collections.abc import Iterator

import emoji
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from winning_tickets.files import Json
from winning_tickets.report.escaping import printable
from winning_tickets.report.style import EXPLAINERS, WIDTH, mark_zero
from winning_tickets.study.plan import Study

_ABOUT = ("model", "cleaning", "label", "kind", "rank", "id", "prediction", "probability", "margin")
_MOST_WORDS = 14
_FOR, _AGAINST = "#0072B2", "#D55E00"


def examples(study: Study) -> Iterator[Json]:
    for (model, cleaning), explained in study.analyses.explained.items():
        classes = study.summary(explained.run)["classes"]
        for example in study.summary(explained)["examples"]:
            # With its place, since two names may differ only in what a path cannot hold.
            label = f"{classes.index(example['label'])}_" + re.sub(r"\W", "", example["label"])[:30]
            name = f"{explained.run.tokens.model.name}-{cleaning}-{label}-{example['kind']}"
            figure = f"explanations/{name}{example['rank']}"
            yield example | {"model": model, "cleaning": cleaning, "figure": figure}


def explanations_table(study: Study) -> pd.DataFrame:
    rows = []
    for example in examples(study):
        about, words = {name: example[name] for name in _ABOUT}, example["words"]
        terms: list[tuple[str, int, int | None, float]] = [
            (explainer, place, None, weight)
            for explainer, found in example["explainers"].items()
            for place, weight in enumerate(found["weights"])
        ]
        terms += [("shapley", one, other, weight) for one, other, weight in example["pairs"]]
        rows += [
            about
            | {"explainer": explainer, "fit": example["explainers"][explainer]["fit"]}
            | {"place": place, "word": words[place], "other_place": other}
            | {"other_word": None if other is None else words[other], "weight": weight}
            | {"text": example["text"], "figure": example["figure"]}
            for explainer, place, other, weight in terms
        ]
    return pd.DataFrame(rows).astype({"other_place": "Int64"})


def example_figure(example: Json) -> Figure:
    """A panel for each explainer and, below them, the strongest pairs."""
    explainers, pairs = example["explainers"], example["pairs"]
    words = [_shown(word, 22) for word in example["words"]]
    strongest = np.argsort(-np.abs(explainers["shapley"]["weights"]), kind="stable")
    places = sorted(strongest[:_MOST_WORDS])
    text = textwrap.fill(_shown(example["text"], 400), 85)
    heights = [0.17 * rows + 0.75 for rows in (len(places), len(pairs)) if rows]
    top = 0.3 + 0.17 * len(text.splitlines())
    figure = Figure(figsize=(WIDTH, top + sum(heights)), layout="constrained")
    figure.suptitle(f"{_heading(example)}\n{text}", size="medium")
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]

    panels = parts[0].subplots(1, len(explainers), sharey=True)
    for axes, (name, found) in zip(panels, explainers.items(), strict=True):
        _bars(axes, [words[place] for place in places], np.take(found["weights"], places).tolist())
        fit = "" if found["fit"] is None else f" (R\N{SUPERSCRIPT TWO} {found['fit']:.2f})"
        axes.set_title(EXPLAINERS[name] + fit)
    panels[1].set_xlabel(f"Weight towards {_shown(example['prediction'], 30)}")
    if len(places) < len(words):
        panels[0].set_ylabel(f"The strongest {len(places)} of {len(words)} words")
    if pairs:
        axes = parts[1].subplots()
        names = [f"{words[one]}  +  {words[other]}" for one, other, _ in pairs]
        _bars(axes, names, [weight for *_, weight in pairs])
        axes.set_title(f"Shapley interactions ({'exact' if example['exact'] else 'sampled'})")
        axes.set_xlabel("Margin that a pair adds beyond its two words")
    return figure


def _heading(example: Json) -> str:
    label, prediction = (_shown(example[key], 20) for key in ("label", "prediction"))
    return (
        f"{example['kind'].capitalize()} {example['rank']} of class {label}: "
        f"predicted {prediction} with probability {example['probability']:.4f}"
    )


def _bars(axes: Axes, names: list[str], weights: list[float]) -> None:
    places = range(len(names))
    axes.barh(places, weights, color=[_FOR if weight > 0 else _AGAINST for weight in weights])
    axes.set_yticks(places, names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=3)
    axes.grid(visible=False, axis="y")
    mark_zero(axes)


def _shown(text: str, longest: int) -> str:
    """Emoji by name, since the font lacks most."""
    text = printable(emoji.demojize(" ".join(text.split())))
    return text if len(text) <= longest else text[: longest - 1] + "\N{HORIZONTAL ELLIPSIS}"
