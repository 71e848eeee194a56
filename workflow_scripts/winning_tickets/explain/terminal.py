"""What `winning-tickets explain` prints."""

from collections.abc import Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text as RichText

from winning_tickets.config.schema import suggest
from winning_tickets.data.texts import Text, parts_of
from winning_tickets.errors import UserError
from winning_tickets.escaping import printable
from winning_tickets.explain.explanation import explain
from winning_tickets.explain.word_game import WordGame
from winning_tickets.export.predictor import open_predictor
from winning_tickets.export.trained_model import TrainedModel
from winning_tickets.files import Json
from winning_tickets.tasks import SingleLabel

_HEADINGS = {
    "lime_probability": "LIME,\nprobability",
    "lime_margin": "LIME,\n{payoff}",
    "shapley": "Shapley,\n{payoff}",
}
_LONGEST_BAR = 12


def explain_text(
    trained: TrainedModel, text: Text, label: str | None, perturbations: int, device: str
) -> Iterator[RenderableType]:
    _check_request(trained, text, label)
    (cleaned,) = trained.cleaned_inputs([text])
    if not (words := " ".join(parts_of(cleaned)).split()):
        after = " after the run's cleaning" if "".join(parts_of(text)).strip() else ""
        raise UserError(f"The text has no words{after}. Give another.")

    output = None if label is None else trained.classes.index(label)
    with open_predictor(trained, device) as predictor:
        game = WordGame(predictor.words_read(cleaned), predictor.logits, output, trained.task)
        explanation = explain(game, perturbations, seed=0)
    if cleaned != text:
        yield from (f"Cleaned: {printable(part)}" for part in parts_of(game.text))
    if len(game.words) < len(words):
        which = "the first " if isinstance(text, str) else ""
        yield f"The model reads only {which}{len(game.words):,} of its {len(words):,} words."
    if game.probability is None:
        name = "a higher score"
        yield f"Predicted score: {game.payoff:.4g}"
    else:
        name = printable(trained.classes[game.label])
        # With several labels a text, even the likeliest need not be predicted.
        is_predicted = isinstance(trained.task, SingleLabel) or game.payoff > 0
        role = "Class" if label else "Predicted" if is_predicted else "Likeliest, but not predicted"
        confidence = f"probability {game.probability:.4f} and log-odds {game.payoff:+.2f}"
        yield f"{role}: {name}, with {confidence}"
    yield _word_table(explanation, "log-odds" if trained.task.has_classes else "score")
    if explanation["pairs"]:
        yield _pair_table(explanation)
    how = "exact" if explanation["exact"] else f"from up to {perturbations:,} subsets of the words"
    yield f"A positive weight speaks for {name}. Shapley values are {how}."


def _check_request(trained: TrainedModel, text: Text, label: str | None) -> None:
    if (is_pair := trained.columns.is_pair) == isinstance(text, str):
        wanted = "pairs. Give two texts, each" if is_pair else "single texts. Give one,"
        raise UserError(f"The model reads {wanted} in quotes.")
    if label is not None and not trained.task.has_classes:
        raise UserError("--label: the model predicts a score, and has no classes. Leave it out.")
    if label is not None and label not in trained.classes:
        raise UserError(
            f"--label: {label} is no class of this run. {suggest(label, trained.classes)}"
        )


def _word_table(explanation: Json, payoff: str) -> Table:
    explainers = list(explanation["explainers"].values())
    columns = (
        Column(
            _HEADINGS[name].format(payoff=payoff),
            "" if result["fit"] is None else f"{result['fit']:.2f}",
            justify="right",
        )
        for name, result in explanation["explainers"].items()
    )
    first = Column("word", "fit (R\N{SUPERSCRIPT TWO})", overflow="fold")
    table = Table(first, *columns, "", box=box.SIMPLE, show_footer=True)
    largest = max(map(abs, explainers[-1]["weights"]))
    rows = zip(explanation["words"], *(e["weights"] for e in explainers), strict=True)
    for place, (word, *weights) in enumerate(rows):
        if place == explanation.get("words_of_first"):
            table.add_row()
        numbers = (f"{weight:+.3f}" for weight in weights)
        table.add_row(RichText(printable(word)), *numbers, _bar(weights[-1], largest))
    return table


def _pair_table(explanation: Json) -> Table:
    columns = (Column("pair", overflow="fold"), Column("beyond its two words", justify="right"))
    table = Table(*columns, "", box=box.SIMPLE)
    for one, other, weight in explanation["pairs"]:
        pair = printable(f"{explanation['words'][one]} + {explanation['words'][other]}")
        table.add_row(
            RichText(pair), f"{weight:+.3f}", _bar(weight, abs(explanation["pairs"][0][2]))
        )
    return table


def _bar(weight: float, largest: float) -> RichText:
    length = round(_LONGEST_BAR * abs(weight) / (largest or 1))
    return RichText("+" * length, "blue") if weight > 0 else RichText("-" * length, "red")
