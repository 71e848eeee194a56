"""The speed and memory that `check` measured on a node, which correct the estimates of costs."""

from dataclasses import asdict, dataclass

from winning_tickets.artifacts.inputs import Pretrained
from winning_tickets.files import read_optional_json, write_json
from winning_tickets.plan.study import Study

THROUGHPUTS_FILE = "check.json"


@dataclass(frozen=True)
class Throughput:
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


def write_throughputs(study: Study, throughputs: dict[Pretrained, list[Throughput]]) -> None:
    """Stores them beside those of other models, since several configs may share the results."""
    measured = {model.folder: list(map(asdict, own)) for model, own in throughputs.items()}
    path = study.results / THROUGHPUTS_FILE
    write_json(path, read_optional_json(path) | measured)


def read_throughputs(study: Study, model: Pretrained) -> list[Throughput]:
    """The model's throughputs that were measured with the study's `precision` and `cuda_graphs`."""
    path, config = study.results / THROUGHPUTS_FILE, study.config
    stored = read_optional_json(path).get(model.folder, [])
    mode = config.precision, config.cuda_graphs
    return [Throughput(**one) for one in stored if (one["precision"], one["graphs"]) == mode]
