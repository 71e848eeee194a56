"""How fast jobs compute: a cautious figure for what they ask of SLURM, and a likely one."""

import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

# Training reaches these multiples of one thread's speed in a large product in fp32.
_IN_FP32, _IN_BF16 = 0.6, 1.6


@dataclass(frozen=True)
class Speeds:
    gpu_flops: float
    gpu_seconds_per_step: float
    cpu_flops_per_thread: float
    cpu_seconds_per_step: float
    cpu_seconds_per_weight_and_step: float
    # Loading the model and the data.
    start_seconds: float
    # Tracing a model for ONNX, and quantizing it.
    export_seconds: float
    # Splitting, cleaning or tokenizing.
    seconds_per_raw_mb: float
    cores: float = float("inf")


# Well below what current hardware does, since a job that runs out of time must queue again.
CAUTIOUS = Speeds(
    gpu_flops=20e12,
    gpu_seconds_per_step=0.03,
    cpu_flops_per_thread=20e9,
    cpu_seconds_per_step=0,
    cpu_seconds_per_weight_and_step=1e-8,
    start_seconds=20,
    export_seconds=300,
    seconds_per_raw_mb=3,
)


def likely_speeds(precision: str, cores: float) -> Speeds:
    """On processors like this machine's. A GPU's speed is known only once `check` has run."""
    is_bf16 = precision in ("auto", "bf16") and "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    return replace(
        CAUTIOUS,
        cpu_flops_per_thread=_flops_of_a_thread() * (_IN_BF16 if is_bf16 else _IN_FP32),
        cpu_seconds_per_step=0.015,
        cpu_seconds_per_weight_and_step=0,
        start_seconds=1,
        export_seconds=10,
        seconds_per_raw_mb=0.3,
        cores=cores,
    )


@cache
def _flops_of_a_thread() -> float:
    """The best of a few products, which other load on the machine hardly changes."""
    matrix, seconds = np.ones((512, 512), np.float32), []
    with threadpool_limits(1):
        for _ in range(10):
            start = time.perf_counter()
            matrix.dot(matrix)
            seconds.append(time.perf_counter() - start)
    return 2 * 512**3 / min(seconds)
