"""Reading YAML into typed settings. Each validation error names the key and a fix."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from io import StringIO
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from winning_tickets.errors import UserError
from winning_tickets.files import Json


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: Any) -> Any:
        """Treat a key with no value as absent, as when all its entries are commented out."""
        if not isinstance(value, Mapping):
            return value
        return {k: v for k, v in value.items() if v is not None or k not in cls.model_fields}

    @classmethod
    def check(cls, values: Json, title: str = "") -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            lines = (f"{title}: " * bool(title) + _describe(cls, e) for e in error.errors())
            raise UserError("\n".join(lines)) from None


def read_yaml(path: Path) -> Json:
    # YAML 1.2: a repeated key is an error, 3e-4 is a number, and a label `no` stays a word.
    try:
        content = YAML(typ="safe", pure=True).load(path)
    except MarkedYAMLError as error:
        raise UserError(
            f"{path}, line {error.problem_mark.line + 1}: {error.problem}. "
            "Write each key once, as `key: value`, with plain spaces: no tabs or no-break spaces."
        ) from None
    except YAMLError:
        raise UserError(f"{path} is not text in UTF-8. Save it as UTF-8.") from None
    if not isinstance(content, dict | None):
        raise UserError(f"{path} must hold settings, one `key: value` to a line.")
    return content or {}


def merged(base: Any, override: Any) -> Any:
    """Lays nested settings over others, key by key."""
    if isinstance(base, Mapping) and isinstance(override, Mapping):
        return {**base, **{key: merged(base.get(key), value) for key, value in override.items()}}
    return override


def suggest(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    if close := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(choices)}."


def _describe(schema: type[Section], fault: ErrorDetails) -> str:
    path = [part for part in fault["loc"] if isinstance(part, str) and part != "[key]"]
    match fault["type"]:
        case "extra_forbidden":
            problem = f"unknown key. {suggest(path[-1], _keys_under(schema, path[:-1]))}"
        case "missing":
            problem = "missing. Add it; it has no default."
        case "model_type" | "dict_type":
            problem = f"expected settings of the form `key: value`, not {fault['input']!r}."
        case "value_error":
            problem = str(fault["ctx"]["error"])
        case _:
            problem = f"{fault['msg'].replace('Input should', 'should')}, not {fault['input']!r}."
    return f"{'.'.join(path)}: {problem}" if path else problem


def _keys_under(section: type[Section], path: list[str]) -> Iterable[str]:
    # A part of the path that is not a field is a user's own key, such as a model's name.
    for part in path:
        if field := section.model_fields.get(part):
            kinds = (field.annotation, *get_args(field.annotation))
            section = next(k for k in kinds if isinstance(k, type) and issubclass(k, Section))
    return section.model_fields


def yaml_text(values: Json, on_one_line: bool = False) -> str:
    """With the keys in their given order."""
    text, yaml = StringIO(), YAML(typ="safe", pure=True)
    yaml.default_flow_style, yaml.width = (True, 10**6) if on_one_line else (None, 80)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(values, text)
    return text.getvalue()
