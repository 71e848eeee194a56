"""What `winning-tickets explain` prints."""

from collections.abc import Iterator
from pathlib import Path

from rich import box
from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from winning_tickets.errors import UserError
from winning_tickets.escaping import printable
from winning_tickets.explain.explanation import explain
from winning_tickets.explain.word_game import WordGame
from winning_tickets.files import Json
from winning_tickets.settings.schema import suggest
from winning_tickets.trained.model import TrainedModel
from winning_tickets.trained.predictor import open_predictor

_HEADINGS = {
    "lime_probability": "LIME,\nprobability",
    "lime_margin": "LIME,\nlog-odds",
    "shapley": "Shapley,\nlog-odds",
}
_LONGEST_BAR = 12


def explain_text(
    run: Path, text: str, label: str | None, perturbations: int, device: str
) -> Iterator[RenderableType]:
    trained = TrainedModel.open(run)
    classes = trained.classes
    if label is not None and label not in classes:
        raise UserError(f"--label: {label} is no class of this run. {suggest(label, classes)}")
    (cleaned,) = trained.cleaned([text])
    if not (words := cleaned.split()):
        after = " after the run's cleaning" if text.strip() else ""
        raise UserError(f"The text has no words{after}. Give another.")

    with open_predictor(trained, device) as predictor:
        read = predictor.words_read(cleaned)
        game = WordGame(read, predictor.logits, None if label is None else classes.index(label))
        explanation = explain(game, perturbations, seed=0)
    name = printable(classes[game.label])
    if cleaned != text:
        yield f"Cleaned: {printable(game.text)}"
    if len(read) < len(words):
        yield f"The model reads only the first {len(read):,} of its {len(words):,} words."
    role = "Class" if label else "Predicted"
    confidence = f"probability {game.probability:.4f} and log-odds {game.text_log_odds:+.2f}"
    yield f"{role}: {name}, with {confidence}"
    yield _word_table(explanation)
    if explanation["pairs"]:
        yield _pair_table(explanation)
    how = "exact" if explanation["exact"] else f"from up to {perturbations:,} subsets of the words"
    yield f"A positive weight speaks for {name}. Shapley values are {how}."


def _word_table(explanation: Json) -> Table:
    explainers = [explanation["explainers"][name] for name in _HEADINGS]
    fits = ("" if e["fit"] is None else f"{e['fit']:.2f}" for e in explainers)
    columns = (
        Column(heading, footer, justify="right")
        for heading, footer in zip(_HEADINGS.values(), fits, strict=True)
    )
    first = Column("word", "fit (R\N{SUPERSCRIPT TWO})", overflow="fold")
    table = Table(first, *columns, "", box=box.SIMPLE, show_footer=True)
    largest = max(map(abs, explainers[-1]["weights"]))
    rows = zip(explanation["words"], *(e["weights"] for e in explainers), strict=True)
    for word, *weights in rows:
        numbers = (f"{weight:+.3f}" for weight in weights)
        table.add_row(Text(printable(word)), *numbers, _bar(weights[-1], largest))
    return table


def _pair_table(explanation: Json) -> Table:
    columns = (Column("pair", overflow="fold"), Column("beyond its two words", justify="right"))
    table = Table(*columns, "", box=box.SIMPLE)
    for one, other, weight in explanation["pairs"]:
        pair = printable(f"{explanation['words'][one]} + {explanation['words'][other]}")
        table.add_row(Text(pair), f"{weight:+.3f}", _bar(weight, abs(explanation["pairs"][0][2])))
    return table


def _bar(weight: float, largest: float) -> Text:
    length = round(_LONGEST_BAR * abs(weight) / (largest or 1))
    return Text("+" * length, "blue") if weight > 0 else Text("-" * length, "red")
