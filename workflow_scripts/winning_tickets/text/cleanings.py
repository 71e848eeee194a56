"""A cleaning is a named list of steps."""

from collections.abc import Callable, Iterable

from winning_tickets.text import steps

STEPS: dict[str, Callable[[str], str]] = {
    "entities": steps.entities,
    "encoding": steps.encoding,
    "urls": steps.urls,
    "users": steps.users,
    "whitespace": steps.whitespace,
}

CLEANINGS: dict[str, list[str]] = {
    "light": ["entities", "encoding", "urls", "users", "whitespace"],
}


def clean(text: str, step_names: Iterable[str]) -> str:
    for name in step_names:
        text = STEPS[name](text)
    return text
