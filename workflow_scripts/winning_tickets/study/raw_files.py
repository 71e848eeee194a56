"""Resolving `data.path`: one table, one file or folder per class, or ready-made splits."""

from pathlib import Path

from winning_tickets.files import Json
from winning_tickets.labels import sorted_classes
from winning_tickets.settings.hashed import SPLITS
from winning_tickets.stages.inputs import RawFile
from winning_tickets.study.config import Data
from winning_tickets.study.sources import DEMO, Source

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


def raw_files(data: Data, sources: dict[str, Source], demo: Path) -> RawFile | tuple[RawFile, ...]:
    """Several files are returned in a fixed order, because row ids run on from file to file."""

    def raw(path: str, split: str | None = None, label: str | None = None) -> RawFile:
        return RawFile(
            sha256=sources[path].sha256,
            path=str(demo) if path == DEMO else path,
            split=split,
            label=label,
            labels=tuple(sorted(data.labels.items())) or None,
            **how_to_read(path, data, bool(label), sources[path].is_folder),
        )

    if isinstance(data.path, str):
        return raw(data.path)
    if "train" in data.path:
        return tuple(raw(data.path[name], split=name) for name in SPLITS if name in data.path)
    return tuple(raw(data.path[name], label=name) for name in sorted_classes(data.path))


def how_to_read(path: str, data: Data, default_to_lines: bool, is_folder: bool = False) -> Json:
    """The format and only the settings it uses, so that changing another causes no retraining."""
    extension = Path(path.lower().removesuffix(".gz")).suffix
    default = "lines" if default_to_lines else None
    format_ = "folder" if is_folder else _FORMATS.get(extension, default)
    settings = data.model_dump(include=_SETTINGS_BY_FORMAT[format_], exclude_none=True)
    if extension == ".tsv":
        settings.setdefault("separator", "\t")
    return {"format": format_, **settings}
