"""Finding a table's columns by their names or positions."""

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.data.rows import Row
from winning_tickets.data.texts import TEXT_COLUMNS
from winning_tickets.errors import UserError
from winning_tickets.tasks.labels import label_key

# A column's position or name, or a set of names of which it must have one.
Wanted = int | str | frozenset[str]

USUAL_HEADERS = {
    "text": frozenset({"text", "tweet", "sentence", "review", "comment", "content", "message"}),
    "label": frozenset({"label", "sentiment", "class", "target", "polarity", "category"}),
}
# The further names of the label's column, by task.
LABEL_HEADERS = {
    "regression": {"score", "rating", "similarity"},
    "multi_label": {"labels", "tags"},
}
USUAL_PAIRS = [
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("premise", "hypothesis"),
    ("question", "sentence"),
    ("#1 string", "#2 string"),
    ("text1", "text2"),
    ("text", "text_pair"),
]
# The key of a column of 0 and 1 is this, and the column's name or position.
INDICATOR = "label:"
_MOSTLY = 0.9
_SETTINGS = {"group": "split.group_column", "order": "split.order_column"}


def wanted_texts(setting: int | str | tuple[int | str, ...] | None) -> dict[str, Wanted]:
    if isinstance(setting, tuple):
        return dict(zip(TEXT_COLUMNS, setting, strict=True))
    return {"text": USUAL_HEADERS["text"] if setting is None else setting}


def wanted_columns(raw: RawFile) -> dict[str, Wanted]:
    """By the key under which each is read."""
    wanted = wanted_texts(raw.text_column)
    if isinstance(raw.label_column, tuple):
        wanted |= {f"{INDICATOR}{column}": column for column in raw.label_column}
    elif not raw.label:
        usual = USUAL_HEADERS["label"] | LABEL_HEADERS.get(str(raw.task), set())
        wanted["label"] = usual if raw.label_column is None else raw.label_column
    others = {"group": raw.group_column, "order": raw.order_column}
    return wanted | {key: column for key, column in others.items() if column is not None}


def setting_of(key: str) -> str:
    return _SETTINGS.get(key, "data.text_column" if key in TEXT_COLUMNS else "data.label_column")


def names_in(row: Row) -> list[str]:
    return [str(cell).strip().casefold() for cell in row.cells]


def candidates(row: Row, wanted: Wanted) -> list[int]:
    if isinstance(wanted, int):
        return [wanted] if wanted < len(row.cells) else []
    names = {wanted} if isinstance(wanted, str) else wanted
    return [place for place, name in enumerate(names_in(row)) if name in names]


def columns_found(row: Row, wanted: dict[str, Wanted]) -> int:
    return sum(
        any(row.line == 0 or str(row.cells[i]).strip() for i in candidates(row, column))
        for column in wanted.values()
    )


def indicator_columns(header: Row, sample: list[Row]) -> list[int]:
    """The named columns of 0 and 1, if there are several. A few odd cells do not hide one."""
    rows = [row for row in sample if len(row.cells) == len(header.cells)]
    found = []
    for place, name in enumerate(names_in(header)):
        filled = [key for row in rows if (key := label_key(row.text(place, strict=False)))]
        marks = sum(key in ("0", "1", "true", "false") for key in filled)
        if name and not name.isdecimal() and marks > _MOSTLY * len(filled):
            found.append(place)
    return found if len(found) > 1 else []


def find_column(header: Row, key: str, wanted: Wanted, sample: list[Row]) -> int:
    """`sample` has rows below the header, from which a message may tell another task."""
    found = candidates(header, wanted)
    if len(found) == 1:
        return found[0]
    if found:
        problem = "more than one column could be meant"
    elif isinstance(wanted, frozenset):
        problem = "no column has a usual name"
    else:
        problem = f"there is no {wanted!r}"
    columns = ", ".join(f"{i} {header.text(i)[:30]!r}" for i in range(len(header.cells)))
    option = (
        "" if key in _SETTINGS else f" (--{setting_of(key)[5:].replace('_', '-')} in a command)"
    )
    fix = f"Set {setting_of(key)}{option} to a name, or to a position from 0"
    fix += "; or, if these are not the file's columns, set data.separator"
    if len(header.cells) == 1:
        fix += "; or, for one file a class, see data.path in the manual"
    hint = _other_task(header, key, sample) if isinstance(wanted, frozenset) else ""
    line = max(header.line, 1)
    raise UserError(
        f"{setting_of(key)}: {problem}. Line {line} has the columns {columns}. {fix}.{hint}"
    )


def usual_pair(header: Row) -> tuple[str, str] | None:
    return next((pair for pair in USUAL_PAIRS if set(pair) <= set(names_in(header))), None)


def _other_task(header: Row, key: str, sample: list[Row]) -> str:
    if key == "text":
        pair = usual_pair(header)
        return f" For pairs of texts, set data.text_column: {list(pair)}." if pair else ""
    if indicator_columns(header, sample):
        return " If the columns of 0 and 1 are a text's labels, set data.task: multi_label."
    for task, usual in LABEL_HEADERS.items():
        for name in sorted(usual.intersection(names_in(header))):
            return f" A column called {name} suggests data.task: {task}."
    return ""
