"""A simulated CUDA device, so that code which only a GPU reaches runs without one.

It computes real numbers on the CPU. Like CUDA it refuses to mix its tensors with the CPU's, and has
its own random numbers, autocast and graphs. It has no kernels of CUDA's, no memory limit and no
asynchrony, and compiles nothing. A test marked `gpu` runs on it unless the machine has a real GPU.
"""

import os
from pathlib import Path

import pytest
import torch

IS_REAL = torch.cuda.is_available()
only_simulated = pytest.mark.skipif(IS_REAL, reason="needs the simulated GPU")

_HERE = Path(__file__).parent
_SEARCHED = [str(_HERE / "startup"), str(_HERE.parents[2]), os.environ.get("PYTHONPATH")]
# Gives the GPU to a command and to every job that it starts.
GPU_ENVIRONMENT = (
    {}
    if IS_REAL
    else {
        "PYTHONPATH": os.pathsep.join(filter(None, _SEARCHED)),
        "PATH": os.pathsep.join([str(_HERE / "startup"), os.environ["PATH"]]),
    }
)
