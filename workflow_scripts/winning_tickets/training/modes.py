"""Running a trial in one execution mode, such as with CUDA graphs, in a process of its own.

A CUDA error can crash a process or corrupt its later work, which must not affect the other modes.
"""

import math
import signal
import time
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing import active_children, get_context
from typing import Any, NamedTuple

import numpy as np
import psutil
import torch
from numpy.typing import NDArray

from winning_tickets.devices.claim import claim_device
from winning_tickets.devices.compute import Compute, tune_for_changing_shapes
from winning_tickets.errors import UserError, first_line, plain_message
from winning_tickets.training.trial import Timing, Trial

# Rounding stays well below this difference, and bugs exceed it. docs/cluster.md has the figures.
_LARGEST_DIFFERENCE = 0.2
OUT_OF_TIME = "not tried to the end, for lack of time"


class Mode(NamedTuple):
    """Which speed-ups a training step uses. The output of `check` calls this a "way"."""

    graphs: bool = False
    compiled: bool = False

    def __str__(self) -> str:
        names = {"CUDA graphs": self.graphs, "compiled": self.compiled}
        return ", ".join(name for name, is_used in names.items() if is_used) or "plain"


@dataclass(frozen=True)
class TrialSetup:
    """One model's trial, with the settings by which the study's jobs get their device."""

    trial: Trial
    # The trial's weight changes on a CPU in fp32.
    cpu_reference: NDArray[np.float32]
    device: str
    precision: str
    on_cluster: bool
    threads: int


@dataclass(frozen=True)
class Measurement:
    compute: Compute
    device_name: str
    timing: Timing
    # The relative error of the weight changes, against the CPU reference.
    difference: float
    seconds: float
    memory_mb: float = 0.0


def try_mode(setup: TrialSetup, mode: Mode, deadline: float) -> Measurement | str:
    """Return the measurements, or why the mode failed. An unusable device raises an error."""
    if (seconds := math.ceil(deadline - time.time())) <= 0:
        return OUT_OF_TIME
    # The child sets an alarm when it starts, which kills it at the deadline.
    with ProcessPoolExecutor(1, get_context("spawn"), signal.alarm, (seconds,)) as process:
        running = process.submit(_run_trial, setup, mode, time.time())
        memory_mb = _peak_memory_mb(running)
        try:
            outcome = running.result()
        except BrokenProcessPool:
            return OUT_OF_TIME if time.time() >= deadline else "its process crashed or was killed"
    return outcome if isinstance(outcome, str) else replace(outcome, memory_mb=memory_mb)


def _peak_memory_mb(running: Future[Any]) -> float:
    """Poll the child's memory, since the peak that the kernel records starts at the parent's."""
    peak = 0
    while wait([running], timeout=0.02).not_done:
        with suppress(psutil.NoSuchProcess):
            sizes = (psutil.Process(child.pid).memory_info().rss for child in active_children())
            peak = max([peak, *sizes])
    return peak / 1e6


def _run_trial(setup: TrialSetup, mode: Mode, started_at: float) -> Measurement | str:
    torch.set_num_threads(min(setup.threads, torch.get_num_threads()))
    try:
        with claim_device(setup.device, setup.on_cluster) as device:
            tune_for_changing_shapes(device)
            compute = Compute.on(device, setup.precision, *mode)
            error = setup.trial.weight_changes(compute, with_resume=True) - setup.cpu_reference
            difference = float(np.linalg.norm(error) / np.linalg.norm(setup.cpu_reference))
            # Written so that NaN fails too.
            if not difference <= _LARGEST_DIFFERENCE:
                return f"its training differs from a CPU's by {difference:.0%}"
            timing = setup.trial.timing(compute)
            return Measurement(compute, compute.name, timing, difference, time.time() - started_at)
    except Exception as failure:
        if message := plain_message(failure):
            raise UserError(message) from None
        return f"{type(failure).__name__}: {first_line(failure)}"
