"""The paper's eight explanations: the best and worst predictions, word by word."""

import re
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from winning_tickets.data.texts import text_columns
from winning_tickets.files import Json
from winning_tickets.plan.dataset import DatasetPlan
from winning_tickets.report import names
from winning_tickets.report.printed import Columns, PrintedTable, numbers
from winning_tickets.report.sheet import LINE_HEIGHT, Block, Sheet, wrap
from winning_tickets.report.style import AWAY, TOWARDS, Plot, mark_zero

# The stored key `margin` holds the log-odds of the predicted class.
_ABOUT = ("model", "cleaning", "label", "kind", "rank", "id", "prediction", "probability", "margin")
_MOST_WORDS = 14
_LONGEST_TEXT = 280


def _examples(dataset: DatasetPlan) -> Iterator[Json]:
    for (model, cleaning), explained in dataset.analyses.explained.items():
        classes = dataset.summary(explained.run)["classes"]
        run = {"seed": explained.run.seed, "path": explained.run.folder}
        for example in dataset.summary(explained)["examples"]:
            label = classes[0]
            if dataset.task.has_classes:
                # The class's index keeps file names distinct if labels reduce to the same letters.
                letters = re.sub(r"\W", "", example["label"], flags=re.ASCII)
                label = f"{classes.index(example['label'])}_{letters[:30]}"
            name = f"{explained.run.tokens.model.name}-{cleaning}-{label}-{example['kind']}"
            figure = f"explanations/{name}{example['rank']}"
            yield example | {"model": model, "cleaning": cleaning, "figure": figure} | run


def tabulate(dataset: DatasetPlan) -> pd.DataFrame:
    rows = []
    for example in _examples(dataset):
        about, words = {name: example[name] for name in _ABOUT}, example["words"]
        terms: list[tuple[str, int, int | None, float]] = [
            (explainer, place, None, weight)
            for explainer, result in example["explainers"].items()
            for place, weight in enumerate(result["weights"])
        ]
        terms += [("shapley", one, other, weight) for one, other, weight in example["pairs"]]
        rows += [
            about
            | {"explainer": explainer, "fit": example["explainers"][explainer]["fit"]}
            | {"place": place, "word": words[place], "other_place": other}
            | {"other_word": None if other is None else words[other], "weight": weight}
            | {name: example[name] for name in ("text", "figure", "exact")}
            | {"task": dataset.task.kind}
            | _of_a_pair(example, place)
            | {name: example[name] for name in ("seed", "path")}
            for explainer, place, other, weight in terms
        ]
    return pd.DataFrame(rows).astype({"other_place": "Int64", "probability": float})


def _of_a_pair(example: Json, place: int) -> Json:
    if "text_pair" not in example:
        return {}
    return {"text_pair": example["text_pair"], "part": 1 + (place >= example["words_of_first"])}


def is_of_a_score(table: pd.DataFrame) -> bool:
    return bool(table["task"].iloc[0] == "regression")


def subject_of(table: pd.DataFrame) -> str:
    """What a word with a positive weight speaks for."""
    subjects = {"regression": "a higher score", "multi_label": "the class"}
    return subjects.get(table["task"].iloc[0], "the prediction")


def words_and_pairs(example: pd.DataFrame) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Splits the rows of one text into each explainer's word weights and the pair interactions."""
    is_word = example["other_place"].isna()
    words = example[is_word].groupby("explainer", sort=False)
    return {str(name): rows.set_index("place") for name, rows in words}, example[~is_word]


def example_title(row: pd.Series) -> str:
    """What the model predicted, and why this text is shown."""
    rank = {1: "The", 2: "The second"}.get(row["rank"], f"Number {row['rank']} of the")
    label, prediction = row["label"], row["prediction"]
    if row["task"] == "regression":
        return f"True: {label:.4g}. Predicted: {prediction:.4g}. {rank} {row['kind']} prediction"
    which, probability = f"{rank} {row['kind']} prediction of this class", row["probability"]
    if row["task"] == "multi_label":
        return (
            f"{'Right' if probability > 0.5 else 'Wrong'}. True: {label}, which gets probability "
            f"{probability:.4f}. Predicted: {prediction or 'no class'}. {which}"
        )
    return (
        f"{'Right' if label == prediction else 'Wrong'}. True: {label}. Predicted: {prediction}, "
        f"with probability {probability:.4f}. {which}"
    )


def printed(table: pd.DataFrame) -> PrintedTable:
    texts = table.drop_duplicates("figure")
    columns: Columns = {
        "Rank": texts["kind"] + " " + texts["rank"].astype(str),
        "Text": texts["text"].map(_shortened),
        "Second text": texts["text_pair"].map(_shortened) if "text_pair" in texts else [],
    }
    by_whom = f"as {names.explained_run(table)} read them"
    if is_of_a_score(table):
        columns |= {
            "Score": numbers(texts["label"], ".4g"),
            "Predicted": numbers(texts["prediction"], ".4g"),
        }
        caption = f"The best and worst predictions on the test rows, {by_whom}."
        return PrintedTable.of(columns, caption, names.headings(texts))
    columns |= {
        "Predicted": texts["prediction"],
        "Probability": numbers(texts["probability"], ".4f"),
    }
    caption = f"The best and worst predictions of each class on the test rows, {by_whom}."
    return PrintedTable.of(columns, caption, names.headings(texts) + ": class " + texts["label"])


def plot(table: pd.DataFrame, sheet: Sheet) -> Plot:
    """Plots one text: a panel for each explainer and, below them, the strongest pairs."""
    first, (explainers, pairs) = table.iloc[0], words_and_pairs(table)
    words = explainers["shapley"]
    if "part" in words:
        # A word of a pair is shown with the number of its text.
        words = words.assign(word=words["part"].astype(str) + ": " + words["word"])
    places = words["weight"].abs().nlargest(_MOST_WORDS).index.sort_values()
    shown = [wrap(word, max(7.5, sheet.width / 5), lines=1) for word in words["word"][places]]
    both = zip(words["word"][pairs["place"]], words["word"][pairs["other_place"]], strict=True)
    pair_labels = [
        " + ".join(wrap(word, sheet.width / 5, lines=1) for word in pair) for pair in both
    ]
    texts = [_shortened(first[column]) for column in text_columns(table)]
    if len(texts) > 1:
        texts = [f"{number}: {text}" for number, text in enumerate(texts, start=1)]
    title = [names.headings(table).iloc[0]] if sheet.settings.titles else []
    heading = "\n".join([*title, example_title(first), *texts])
    height = LINE_HEIGHT * (len(shown) + 1)
    blocks = [
        Block(heading, len(explainers), height, min_width=6, y_labels=shown, heading_is_title=False)
    ]
    if pair_labels:
        blocks.append(Block("", 1, LINE_HEIGHT * (len(pair_labels) + 1), y_labels=pair_labels))
    layout = sheet.lay_out(blocks)

    for axes, (name, rows) in zip(layout.panels[0], explainers.items(), strict=True):
        _bars(axes, rows["weight"][places])
        fit = numbers(rows["fit"], ".2f")[0]
        fit_line = f"\n{names.R_SQUARED} {fit}" if fit else ""
        axes.set(title=names.explainer_name(name, is_of_a_score(table)) + fit_line, xlabel="Weight")
    if pair_labels:
        (axes,) = layout.panels[1]
        _bars(axes, pairs["weight"])
        axes.set(title="Shapley interactions", xlabel="What a pair adds to its two words")

    caption = (
        f"{example_title(first)} ({names.headings(table).iloc[0]}: {names.explained_run(table)}). "
        "Bars to the right speak for "
        f"{subject_of(table)}, and those to the left against it. {names.R_SQUARED} is the fit of "
        "an explainer's local model. "
        f"Shapley values are {'exact' if first['exact'] else 'sampled'}."
    )
    if len(places) < len(words):
        caption += f" The strongest {len(places)} of {len(words)} words are shown."
    data = table[table["place"].isin(places) | table["other_place"].notna()]
    return Plot(layout.finish(), data, caption)


def _bars(axes: Axes, weights: pd.Series) -> None:
    colors = [TOWARDS if weight > 0 else AWAY for weight in weights]
    axes.barh(range(len(weights)), weights, color=colors)
    # The default formatter would put a scale factor for tiny weights on top of the axis label.
    axes.xaxis.set_major_formatter(lambda weight, _: numbers([weight], "z.3g")[0])
    axes.grid(visible=False, axis="y")
    mark_zero(axes)


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return f"{text[:_LONGEST_TEXT]}\N{HORIZONTAL ELLIPSIS}" if len(text) > _LONGEST_TEXT else text
