"""The speed and memory that `check` measured on a node, which correct the estimates of costs."""

from dataclasses import asdict, dataclass

from winning_tickets.files import read_optional_json, write_json
from winning_tickets.stages.inputs import Pretrained
from winning_tickets.study.plan import Study

PACES_FILE = "check.json"


@dataclass(frozen=True)
class Pace:
    """One model's measurements under one choice of `precision`, `cuda_graphs` and `compile`."""

    precision: str
    graphs: bool
    compiled: bool
    gpu: bool
    # The time and size of one step, on a batch of texts of typical length.
    step_seconds: float
    step_tokens: int
    # The whole trial's time, which stands for a run's loading and compiling.
    start_seconds: float
    # Peak host memory, not GPU memory.
    memory_mb: float


def write_paces(study: Study, paces: dict[Pretrained, list[Pace]]) -> None:
    """The stored paces of other models are kept, since several configs may share the results."""
    measured = {
        model.folder: list(map(asdict, model_paces)) for model, model_paces in paces.items()
    }
    path = study.results / PACES_FILE
    write_json(path, read_optional_json(path) | measured)


def read_paces(study: Study, model: Pretrained) -> list[Pace]:
    """The model's paces that were measured with the study's `precision` and `cuda_graphs`."""
    path, config = study.results / PACES_FILE, study.config
    stored = read_optional_json(path).get(model.folder, [])
    paces = (Pace(**pace) for pace in stored)
    return [p for p in paces if (p.precision, p.graphs) == (config.precision, config.cuda_graphs)]
