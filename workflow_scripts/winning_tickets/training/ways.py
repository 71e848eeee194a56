"""Trying one way of training, such as with CUDA graphs, in a process of its own.

A fault of CUDA's can crash a process or spoil its later work, and must not take the others along.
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

# docs/cluster.md has what rounding and what faults come to.
_LARGEST_DIFFERENCE = 0.2
OUT_OF_TIME = "not tried to the end, for lack of time"


class Way(NamedTuple):
    graphs: bool = False
    compiled: bool = False

    def __str__(self) -> str:
        names = {"CUDA graphs": self.graphs, "compiled": self.compiled}
        return ", ".join(name for name, is_used in names.items() if is_used) or "plain"


@dataclass(frozen=True)
class Job:
    """One model's trial, with the settings by which the study's jobs get their device."""

    trial: Trial
    changes_on_a_cpu: NDArray[np.float32]
    device: str
    precision: str
    on_cluster: bool
    threads: int


@dataclass(frozen=True)
class Success:
    compute: Compute
    device_name: str
    timing: Timing
    # Of the changes to the weights, relative to a CPU's changes in fp32.
    difference: float
    seconds: float
    memory_mb: float = 0.0


def attempt(job: Job, way: Way, deadline: float) -> Success | str:
    """A string says why the way failed. A device that cannot be used at all raises an error."""
    if (seconds := math.ceil(deadline - time.time())) <= 0:
        return OUT_OF_TIME
    with ProcessPoolExecutor(1, get_context("spawn"), signal.alarm, (seconds,)) as process:
        running = process.submit(_attempt, job, way, time.time())
        memory_mb = _peak_memory_mb(running)
        try:
            outcome = running.result()
        except BrokenProcessPool:
            return OUT_OF_TIME if time.time() >= deadline else "its process crashed or was killed"
    return outcome if isinstance(outcome, str) else replace(outcome, memory_mb=memory_mb)


def _peak_memory_mb(running: Future[Any]) -> float:
    """Watched from outside, since the kernel's own record of a process starts at its parent's."""
    peak = 0
    while wait([running], timeout=0.02).not_done:
        with suppress(psutil.NoSuchProcess):
            sizes = (psutil.Process(child.pid).memory_info().rss for child in active_children())
            peak = max([peak, *sizes])
    return peak / 1e6


def _attempt(job: Job, way: Way, started_at: float) -> Success | str:
    torch.set_num_threads(min(job.threads, torch.get_num_threads()))
    try:
        with claim_device(job.device, job.on_cluster) as device:
            tune_for_changing_shapes(device)
            compute = Compute.on(device, job.precision, *way)
            error = job.trial.weight_changes(compute, resumes=True) - job.changes_on_a_cpu
            difference = float(np.linalg.norm(error) / np.linalg.norm(job.changes_on_a_cpu))
            # Written so that NaN fails too.
            if not difference <= _LARGEST_DIFFERENCE:
                return f"its training differs from a CPU's by {difference:.0%}"
            timing = job.trial.timing(compute)
            return Success(compute, compute.name, timing, difference, time.time() - started_at)
    except Exception as fault:
        if message := plain_message(fault):
            raise UserError(message) from None
        return f"{type(fault).__name__}: {first_line(fault)}"
