"""All that differs between a CPU and a GPU, once a job has its device."""

import ctypes
import os
import platform
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Self

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

Arrays = Mapping[str, NDArray[Any]]
Tensors = dict[str, Tensor]

_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# From malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


@dataclass(frozen=True)
class Compute:
    device: torch.device
    precision: str = "fp32"
    graphs: bool = False
    compiled: bool = False

    @classmethod
    def on(
        cls, device: torch.device, precision: str, graphs: bool = False, compiled: bool = False
    ) -> Self:
        """What `device` can do of what is asked for."""
        is_gpu = device.type == "cuda"
        if precision == "auto":
            precision = "bf16" if _has_bf16(device) else "fp16" if is_gpu else "fp32"
        # Loss scaling keeps state on the host, which a graph would not replay.
        return cls(
            device, precision, graphs and is_gpu and precision != "fp16", compiled and is_gpu
        )

    def __str__(self) -> str:
        extras = ["CUDA graphs"] * self.graphs + ["compiled"] * self.compiled
        return ", ".join([self.name, self.precision, *extras])

    @property
    def name(self) -> str:
        return torch.cuda.get_device_name(self.device) if self._is_gpu else "cpu"

    @property
    def _is_gpu(self) -> bool:
        return self.device.type == "cuda"

    def autocast(self) -> AbstractContextManager[object]:
        dtype = _TYPES[self.precision]
        # A cached cast would outlive the graph that made it.
        return torch.autocast(self.device.type, dtype, dtype != torch.float32, cache_enabled=False)

    def loss_scaler(self) -> torch.amp.GradScaler:
        return torch.amp.GradScaler(self.device.type, enabled=self.precision == "fp16")

    def send(self, arrays: Arrays) -> Tensors:
        """From pinned memory, so that the host does not wait for the GPU."""
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        if not self._is_gpu:
            return tensors
        return {k: v.pin_memory().to(self.device, non_blocking=True) for k, v in tensors.items()}

    def watch(self, value: Tensor) -> Callable[[], float]:
        """Reads `value` without waiting, so from a GPU as it was at an earlier reading."""
        seen = torch.zeros((), pin_memory=self._is_gpu)
        return lambda: seen.copy_(value, non_blocking=True).item()

    def random_state(self) -> Tensor:
        return torch.cuda.get_rng_state(self.device) if self._is_gpu else torch.get_rng_state()

    def set_random_state(self, state: Tensor) -> None:
        if self._is_gpu:
            torch.cuda.set_rng_state(state, self.device)
        else:
            torch.set_rng_state(state)

    def peak_gpu_bytes(self) -> int:
        return torch.cuda.max_memory_reserved(self.device) if self._is_gpu else 0


def is_out_of_memory(error: RuntimeError) -> bool:
    """cuBLAS and the driver allocate outside torch's cache, and fail with a plain RuntimeError."""
    signs = ("CUBLAS_STATUS_ALLOC_FAILED", "CUDA error: out of memory")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


def _has_bf16(device: torch.device) -> bool:
    """Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def dropout(values: Tensor, module: nn.Dropout) -> Tensor:
    """On a CPU, `module` draws 64 bits for each value, which is an eighth of a step. 16 do."""
    if values.is_cuda or not (module.training and 0 < module.p < 0.99):
        dropped: Tensor = module(values)
        return dropped
    bits = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: values.numel()].view(values.shape)
    kept = draws >= round(module.p * 2**16) - 2**15
    return values * kept.to(values.dtype) / (1 - module.p)


def suit_changing_shapes(device: torch.device) -> None:
    """Set up this process for batches that differ in shape from step to step."""
    if device.type == "cuda":
        # cuDNN's attention builds a plan for each new shape.
        torch.backends.cuda.enable_cudnn_sdp(False)
        # Else convolutions, as in ConvBERT, would keep only 10 bits of each fp32 number.
        torch.backends.cudnn.allow_tf32 = False
        return
    # In bf16, what oneDNN keeps for each shape of batch would split the heap without end.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    # glibc would give each large tensor back to the system, and pay again for every page.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
