"""The speed and memory that `check` measured on a node, which correct the estimates of costs."""

from dataclasses import asdict, dataclass

from winning_tickets.files import read_notes, write_json
from winning_tickets.stages.inputs import Pretrained
from winning_tickets.study.plan import Study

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
    # The whole trial's time, which stands for a run's loading and compiling.
    start_seconds: float
    # The peak of the process, not of the GPU.
    memory_mb: float


def write_paces(study: Study, paces: dict[Pretrained, list[Pace]]) -> None:
    """Other models keep theirs, since several configs may share the results."""
    measured = {model.folder: list(map(asdict, own)) for model, own in paces.items()}
    path = study.results / CHECKED
    write_json(path, read_notes(path) | measured)


def read_paces(study: Study, model: Pretrained) -> list[Pace]:
    """Those that were measured with the study's `precision` and `cuda_graphs`."""
    path, config = study.results / CHECKED, study.config
    stored = read_notes(path).get(model.folder, [])
    paces = (Pace(**pace) for pace in stored)
    return [p for p in paces if (p.precision, p.graphs) == (config.precision, config.cuda_graphs)]
