"""Filling in a package's Jinja templates."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from winning_tickets.escaping import as_markdown_text


def rendered(
    package: str, name: str, filters: Mapping[str, Callable[..., Any]] = {}, /, **values: Any
) -> str:
    templates = Environment(
        loader=PackageLoader(package),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # `f` takes a format specification, as in `rows | f(",")`.
    templates.filters |= {"f": format, "markdown": lambda text: as_markdown_text(str(text))}
    templates.filters |= filters
    return templates.get_template(name).render(values)
