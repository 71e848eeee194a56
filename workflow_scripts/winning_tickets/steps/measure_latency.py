"""Time every export on real texts. They take turns, so that the machine's noise hits all alike."""

import logging
import math
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from winning_tickets.artifacts.analyses import Latency
from winning_tickets.devices.compute import Arrays, Compute
from winning_tickets.devices.environment import environment
from winning_tickets.export.formats import exporter
from winning_tickets.export.runtime import Runtime
from winning_tickets.files import Json, require
from winning_tickets.jobs.launch import Launch
from winning_tickets.models.examples import Examples, in_batches
from winning_tickets.models.inputs import padded_inputs
from winning_tickets.plan.formats import EXPORT_FORMATS
from winning_tickets.training.budgets import TIMED_ROUNDS, TIMED_TEXTS
from winning_tickets.training.starting_point import load_split

log = logging.getLogger(__name__)


def make(launch: Launch, latency: Latency, _folder: Path) -> Json:
    study = launch.study
    torch.set_num_threads(latency.threads)
    cases: dict[tuple[str, str, int], tuple[Runtime, list[Arrays]]] = {}
    for shipped in latency.shipped:
        validation = load_split(study, shipped.run.tokens, "validation")
        for format_ in study.summary(shipped)["formats"]:
            record = EXPORT_FORMATS[format_]
            weights = require(study.folder(shipped), f"{format_}/{record.weights_file}")
            runtime = exporter(record).open_runtime(weights.parent)
            for size in shipped.batch_sizes:
                cases[shipped.fingerprint, format_, size] = runtime, _batches(validation, size)

    seconds: dict[tuple[str, str, int], list[list[float]]] = {key: [] for key in cases}
    for turn in range(TIMED_ROUNDS):
        log.info("Timing, round %d of %d", turn + 1, TIMED_ROUNDS)
        for key, (runtime, batches) in cases.items():
            seconds[key].append([_seconds(runtime, batch) for batch in batches])
    timings = [
        # Noise and a cold start only ever add time, so each batch counts by its fastest round.
        {"shipped": shipped, "format": format_, "batch_size": size}
        | {"milliseconds": 1000 * np.min(rounds, axis=0).mean() / size}
        for (shipped, format_, size), rounds in seconds.items()
    ]
    machine = environment(Compute(torch.device("cpu"))) | {"onnxruntime": version("onnxruntime")}
    return {"timings": timings, "environment": machine}


def _batches(examples: Examples, size: int) -> list[Arrays]:
    """Full batches in no order of length, as a server gets them."""
    order = np.random.RandomState(0).permutation(len(examples))
    rows = np.resize(order, size * math.ceil(TIMED_TEXTS / size))
    return [padded_inputs(examples, batch) for batch in in_batches(rows, size)]


def _seconds(runtime: Runtime, batch: Arrays) -> float:
    start = time.perf_counter()
    runtime.logits(batch)
    return time.perf_counter() - start
