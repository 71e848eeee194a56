"""One module for each record in `plan/formats.py`. Each implements the protocol `Exporter`."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from winning_tickets.export.runtime import Agreement, Runtime
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.plan.formats import Format


class CardLines(NamedTuple):
    """What a model card says of a format."""

    # For its front matter, and what its Python lines need beside a tokenizer.
    hub_library: str
    libraries: list[str]
    # Python that imports them, that loads THIS_FOLDER, and that makes `logits` of `inputs`.
    imports: str
    load: str
    run: str
    # What `inputs` holds: "np" or "pt".
    tensors: str
    # What the user of a cut model might expect in vain.
    if_cut: str = ""


class Exporter(Protocol):
    CARD: CardLines
    # Loads an exported folder as its users do.
    open_runtime: Callable[[Path], Runtime]

    def write(self, model: Any, run: StoredRun, weights: Path) -> None:
        """The folder has the config and the tokenizer, and the file that it is `made_from`."""

    def verify(self, run: StoredRun, runtime: Runtime, folder: Path) -> Agreement | None:
        """Refuses an export that is not its run. A lossy format returns how near it is."""


def exporter(format_: Format) -> Exporter:
    return cast(Exporter, import_module(f"{__name__}.{format_.name}"))
