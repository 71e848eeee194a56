"""The speed and memory that `check` measured on a node, which correct the estimates of costs."""

from dataclasses import asdict, dataclass

from winning_tickets.files import read_json, write_json
from winning_tickets.study.plan import Study
from winning_tickets.study.stages import Pretrained

CHECKED = "check.json"


@dataclass(frozen=True)
class Pace:
    """Of one model under the settings `precision`, `cuda_graphs` and `compile`."""

    precision: str
    graphs: bool
    compiled: bool
    gpu: bool
    # Of a batch of texts of typical length.
    step_seconds: float
    step_tokens: int
    # Until the first steps are done, with any compiling.
    start_seconds: float
    # The process's peak, and the largest batch that it covers, padding included.
    memory_mb: float
    most_tokens: int


def write_paces(study: Study, paces: dict[Pretrained, list[Pace]]) -> None:
    """Other models keep theirs, since several configs may share the results."""
    measured = {model.folder: list(map(asdict, own)) for model, own in paces.items()}
    path = study.results / CHECKED
    write_json(path, (read_json(path) if path.exists() else {}) | measured)


def read_paces(study: Study, model: Pretrained) -> list[Pace]:
    """Those that were measured with the study's `precision` and `cuda_graphs`."""
    path, config = study.results / CHECKED, study.config
    paces = (Pace(**pace) for pace in (path.exists() and read_json(path).get(model.folder)) or [])
    return [p for p in paces if (p.precision, p.graphs) == (config.precision, config.cuda_graphs)]
