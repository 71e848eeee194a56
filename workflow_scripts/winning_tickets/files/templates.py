"""A package's Jinja templates."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template, select_autoescape

from winning_tickets.escaping import as_markdown_text


def template(package: str, name: str, **filters: Callable[..., Any]) -> Template:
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
    return templates.get_template(name)
