"""What `data.path` stands for: one table, one file or folder a class, or ready-made splits."""

from pathlib import Path

from winning_tickets.files import Json
from winning_tickets.labels import in_order
from winning_tickets.settings.hashed import SPLITS
from winning_tickets.stages.inputs import RawFile
from winning_tickets.study.config import Data
from winning_tickets.study.sources import DEMO, Source

# Any other ending is a CSV or TSV file or, with one file a class, a text a line.
_FORMATS = {
    **dict.fromkeys([".csv", ".tsv"]),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
}
_COLUMNS = {"text_column", "label_column"}
_SETTINGS = {
    None: {*_COLUMNS, "encoding", "separator", "quoting"},
    "lines": {"encoding"},
    "folder": {"encoding"},
    "jsonl": {*_COLUMNS, "encoding"},
    "parquet": _COLUMNS,
    "xlsx": {*_COLUMNS, "sheet"},
}


def raw_files(data: Data, sources: dict[str, Source], demo: Path) -> RawFile | tuple[RawFile, ...]:
    """Several are in a fixed order, since their rows are numbered on from one to the next."""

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
    return tuple(raw(data.path[name], label=name) for name in in_order(data.path))


def how_to_read(path: str, data: Data, else_lines: bool, is_folder: bool = False) -> Json:
    """The format, and only those settings that it uses, so that the others train nothing."""
    ending = Path(path.lower().removesuffix(".gz")).suffix
    format_ = "folder" if is_folder else _FORMATS.get(ending, "lines" if else_lines else None)
    settings = data.model_dump(include=_SETTINGS[format_], exclude_none=True)
    return {"format": format_, **({"separator": "\t"} if ending == ".tsv" else {}), **settings}
