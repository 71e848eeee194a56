"""The paper's eight explanations: the best and worst predictions, word by word."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd
from matplotlib.axes import Axes

from winning_tickets.files import Json
from winning_tickets.report import names
from winning_tickets.report.printed import PrintedTable, numbers
from winning_tickets.report.sheet import LINE, Block, Sheet, wrap
from winning_tickets.report.style import (
    AWAY,
    TOWARDS,
    Plot,
    mark_zero,
)
from winning_tickets.study.plan import Study

_ABOUT = ("model", "cleaning", "label", "kind", "rank", "id", "prediction", "probability", "margin")
_MOST_WORDS = 14
_LONGEST_TEXT = 280


def _examples(study: Study) -> Iterator[Json]:
    for (model, cleaning), explained in study.analyses.explained.items():
        classes = study.summary(explained.run)["classes"]
        for example in study.summary(explained)["examples"]:
            # With its place, since two names may differ only in what a path cannot hold.
            letters = re.sub(r"\W", "", example["label"], flags=re.ASCII)
            label = f"{classes.index(example['label'])}_{letters[:30]}"
            name = f"{explained.run.tokens.model.name}-{cleaning}-{label}-{example['kind']}"
            figure = f"explanations/{name}{example['rank']}"
            yield example | {"model": model, "cleaning": cleaning, "figure": figure}


def tabulate(study: Study) -> pd.DataFrame:
    rows = []
    for example in _examples(study):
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
            | {name: example[name] for name in ("text", "figure", "exact")}
            for explainer, place, other, weight in terms
        ]
    return pd.DataFrame(rows).astype({"other_place": "Int64"})


def words_and_pairs(example: pd.DataFrame) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Of one figure's rows: each explainer's words, and the pairs."""
    is_word = example["other_place"].isna()
    words = example[is_word].groupby("explainer", sort=False)
    return {str(name): rows.set_index("place") for name, rows in words}, example[~is_word]


def described(row: pd.Series) -> str:
    which = {1: "The {}", 2: "The second {}"}.get(row["rank"], f"Number {row['rank']} of the {{}}")
    return (
        f"{which.format(row['kind'])} of class {row['label']}: predicted {row['prediction']}, "
        f"with probability {row['probability']:.4f}"
    )


def printed(table: pd.DataFrame) -> PrintedTable:
    texts = table.drop_duplicates("figure")
    columns: dict[str, Iterable[str]] = {
        "Rank": texts["kind"] + " " + texts["rank"].astype(str),
        "Text": texts["text"].map(_shortened),
        "Predicted": texts["prediction"],
        "Probability": numbers(texts["probability"], ".4f"),
    }
    caption = (
        "The best and worst predictions of each class on the test rows, as the model read them."
    )
    return PrintedTable.of(columns, caption, names.headings(texts) + ": class " + texts["label"])


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    """Of one text: a panel for each explainer and, below them, the strongest pairs."""
    first, (explainers, pairs) = table.iloc[0], words_and_pairs(table)
    words = explainers["shapley"]
    places = words["weight"].abs().nlargest(_MOST_WORDS).index.sort_values()
    shown = [wrap(word, max(7.5, sheet.width / 5), lines=1) for word in words["word"][places]]
    both = zip(pairs["word"], pairs["other_word"], strict=True)
    joined = [" + ".join(wrap(word, sheet.width / 5, lines=1) for word in pair) for pair in both]
    heading = f"{described(first)}\n{_shortened(first['text'])}"
    blocks = [Block(heading, len(explainers), LINE * (len(shown) + 1), 6, shown)]
    blocks += [Block("", 1, LINE * (len(joined) + 1), rows=joined)] if joined else []
    layout = sheet.lay_out(blocks)

    for axes, (name, own) in zip(layout.panels[0], explainers.items(), strict=True):
        _bars(axes, own["weight"][places])
        fit = numbers(own["fit"], ".2f")[0]
        axes.set(
            title=names.EXPLAINERS[name] + (fit and f"\n{names.R_SQUARED} {fit}"), xlabel="Weight"
        )
    if joined:
        (axes,) = layout.panels[1]
        _bars(axes, pairs["weight"])
        axes.set(title="Shapley interactions", xlabel="What a pair adds to its two words")

    caption = (
        f"{described(first)} ({names.headings(table).iloc[0]}). Bars to the right speak for the "
        f"prediction, and those to the left against it. {names.R_SQUARED} is the fit of an "
        f"explainer's local model. Shapley values are {'exact' if first['exact'] else 'sampled'}."
    )
    if len(places) < len(words):
        caption += f" The strongest {len(places)} of {len(words)} words are shown."
    data = table[table["place"].isin(places) | table["other_place"].notna()]
    return Plot(layout.finish(), data, caption)


def _bars(axes: Axes, weights: pd.Series) -> None:
    colors = [TOWARDS if weight > 0 else AWAY for weight in weights]
    axes.barh(range(len(weights)), weights, color=colors)
    # Tiny weights would else get a common factor, which stands where the label does.
    axes.xaxis.set_major_formatter(lambda weight, _: numbers([weight], "z.3g")[0])
    axes.grid(visible=False, axis="y")
    mark_zero(axes)


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return f"{text[:_LONGEST_TEXT]}\N{HORIZONTAL ELLIPSIS}" if len(text) > _LONGEST_TEXT else text
