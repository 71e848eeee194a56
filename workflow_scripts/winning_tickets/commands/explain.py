"""`winning-tickets explain`"""

from typing import Annotated, Literal

from typer import Argument, Option

from winning_tickets.commands.options import AnyModel, show
from winning_tickets.errors import exit_on_user_error


def explain(
    model: AnyModel,
    text: Annotated[str, Argument(help="In quotes. Put -- before one that starts with -.")],
    second_text: Annotated[str | None, Argument(help="For a model that reads pairs.")] = None,
    label: Annotated[
        str | None, Option(help="The class to explain, if not the likeliest one.")
    ] = None,
    perturbations: Annotated[int, Option(min=100, help="For each explainer.")] = 5000,
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> None:
    """Show which words, and pairs of words, decided a text."""
    from winning_tickets.explain.terminal import explain_text
    from winning_tickets.export.trained_model import opened_model

    texts = text if second_text is None else (text, second_text)
    with exit_on_user_error(), opened_model(model) as trained:
        show(explain_text(trained, texts, label, perturbations, device))
