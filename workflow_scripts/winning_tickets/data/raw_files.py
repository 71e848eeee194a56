"""Resolving `data.path`: one table, one file or folder per class, or ready-made splits."""

from dataclasses import replace
from pathlib import Path

from winning_tickets.artifacts.inputs import RawFile
from winning_tickets.config.data import SPLITS, Data, Files, Reading, Split, TextsAlone
from winning_tickets.data.digests import DEMO, Source
from winning_tickets.errors import UserError
from winning_tickets.files import Json
from winning_tickets.tasks.labels import sorted_classes

# The format None is CSV or TSV. It is also the default for other extensions, except that a file
# for one class then has one text per line.
_FORMATS = {
    **dict.fromkeys([".csv", ".tsv"]),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
}
_COLUMNS = {"text_column", "label_column"}
_SETTINGS_BY_FORMAT = {
    None: {*_COLUMNS, "encoding", "separator", "quoting"},
    "lines": {"encoding"},
    "folder": {"encoding"},
    "jsonl": {*_COLUMNS, "encoding"},
    "parquet": _COLUMNS,
    "xlsx": {*_COLUMNS, "sheet"},
}


def raw_files(
    data: Data, drawing: Split, sources: dict[str, Source], demo: Path, for_given_model: bool
) -> RawFile | tuple[RawFile, ...]:
    """Several files are returned in a fixed order, because row ids run on from file to file."""

    task = None if data.task == "single_label" else data.task

    def raw(
        files: Files | TextsAlone, split: str | None = None, label: str | None = None
    ) -> RawFile:
        if isinstance(files, TextsAlone):
            texts = _texts_file(files.texts, files, sources)
            columns = data.text_column if data.has_pairs else None
            columns = columns if files.text_column is None else files.text_column
            return replace(texts, split=split, task=task, text_column=columns, without_labels=True)
        if isinstance(files, str):
            path, reading = files, how_to_read(files, data, bool(label), sources[files].is_folder)
        else:
            path, labels = files["texts"], files["labels"]
            reading = how_to_read("", data, default_to_lines=True)
            reading |= {"labels_path": labels, "labels_sha256": sources[labels].sha256}
        if reading["format"] in ("lines", "folder"):
            _refuse_columns(path, data, drawing)
        # For a given model, the one held-out file gives both held-out splits.
        is_source = (split == "train") != for_given_model
        is_drawn_from = split is None or (is_source and len(data.path) < len(SPLITS))
        return RawFile(
            sha256=sources[path].sha256,
            path=str(demo) if path == DEMO else path,
            split=split,
            label=label,
            labels=tuple(sorted(data.labels.items())) or None,
            task=task,
            group_column=drawing.group_column,
            order_column=drawing.order_column if is_drawn_from else None,
            **reading,
        )

    if isinstance(data.path, str):
        return raw(data.path)
    if "train" in data.path:
        return tuple(raw(data.path[name], split=name) for name in SPLITS if name in data.path)
    return tuple(raw(data.path[name], label=name) for name in sorted_classes(data.path))


def unlabelled_files(data: Data, sources: dict[str, Source]) -> tuple[RawFile, ...]:
    return tuple(dict.fromkeys(_texts_file(file.path, file, sources) for file in data.unlabelled))


def _texts_file(path: str, reading: Reading, sources: dict[str, Source]) -> RawFile:
    """`read_unlabelled` decides which settings it uses, so they all count."""
    settings = reading.model_dump(include=set(Reading.model_fields))
    return RawFile(
        sources[path].sha256, path, how_to_read(path, reading, True)["format"], **settings
    )


def _refuse_columns(path: str, data: Data, drawing: Split) -> None:
    needs = {
        "data.text_column": data.has_pairs,
        "data.label_column": isinstance(data.label_column, tuple),
        "split.group_column": drawing.group_column is not None,
        "split.order_column": drawing.order_column is not None,
    }
    for key in filter(needs.get, needs):
        raise UserError(
            f"Config error: {key}: {path} holds only texts, and has no columns. "
            "Save the data as a table, such as a .csv file, or leave the setting out."
        )


def how_to_read(path: str, data: Reading, default_to_lines: bool, is_folder: bool = False) -> Json:
    """The format and only the settings it uses, so that changing another causes no retraining."""
    extension = Path(path.lower().removesuffix(".gz")).suffix
    default = "lines" if default_to_lines else None
    format_ = "folder" if is_folder else _FORMATS.get(extension, default)
    settings = data.model_dump(include=_SETTINGS_BY_FORMAT[format_], exclude_none=True)
    if extension == ".tsv":
        settings.setdefault("separator", "\t")
    return {"format": format_, **settings}
