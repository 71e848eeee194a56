"""All that differs between a CPU and a GPU, once a job has its device."""

import ctypes
import os
import platform
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from numpy.typing import NDArray
from torch import Tensor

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
    # Whether a student's batches are filled up to a few sizes: see `keeping_kernels`.
    keeps_kernels: bool = False

    @classmethod
    def on(
        cls, device: torch.device, precision: str, graphs: bool = False, compiled: bool = False
    ) -> Self:
        """The asked settings, less those that `device` does not support."""
        is_gpu = device.type == "cuda"
        if precision == "auto":
            precision = "bf16" if _has_bf16(device) else "fp16" if is_gpu else "fp32"
        # Loss scaling keeps state on the host, which a graph would not replay.
        return cls(
            device, precision, graphs and is_gpu and precision != "fp16", compiled and is_gpu
        )

    def keeping_kernels(self) -> Self:
        """For a cut model, each of whose matrices has its own shape. Call it before computing.

        In bf16 a CPU compiles a kernel for each shape and number of tokens, which would take half
        of a narrow model's step.
        """
        if self._is_gpu or self.precision != "bf16":
            return self
        os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] = "2048"
        return replace(self, keeps_kernels=True)

    def __str__(self) -> str:
        extras = {"CUDA graphs": self.graphs, "compiled": self.compiled}
        return ", ".join([self.name, self.precision, *(name for name, on in extras.items() if on)])

    @property
    def name(self) -> str:
        return torch.cuda.get_device_name(self.device) if self._is_gpu else "cpu"

    @property
    def _is_gpu(self) -> bool:
        return self.device.type == "cuda"

    def autocast(self) -> AbstractContextManager[object]:
        dtype = _TYPES[self.precision]
        # Autocast's cache is off, since a cached cast would outlive the CUDA graph that made it.
        return torch.autocast(self.device.type, dtype, dtype != torch.float32, cache_enabled=False)

    def loss_scaler(self) -> torch.amp.GradScaler:
        return torch.amp.GradScaler(self.device.type, enabled=self.precision == "fp16")

    def send(self, arrays: Arrays) -> Tensors:
        """Copy arrays to the device. Pinned memory lets the host go on without waiting."""
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        if not self._is_gpu:
            return tensors
        return {k: v.pin_memory().to(self.device, non_blocking=True) for k, v in tensors.items()}

    def watch(self, value: Tensor) -> Callable[[], float]:
        """A reader of `value` that never waits for the GPU, and so may give an earlier value."""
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


def _has_bf16(device: torch.device) -> bool:
    """Whether bf16 is native. Where it is emulated, it is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def tune_for_changing_shapes(device: torch.device) -> None:
    """Set up this process for batches that differ in shape from step to step."""
    if device.type == "cuda":
        # cuDNN plans its attention anew for each shape of input, and ours change at every step.
        torch.backends.cuda.enable_cudnn_sdp(False)
        # With TF32, convolutions (as in ConvBERT) would keep only 10 bits of each fp32 number.
        torch.backends.cudnn.allow_tf32 = False
        return
    # In bf16, oneDNN caches kernels for each shape of batch, which keeps fragmenting the heap.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    # glibc would return each large tensor's memory to the system, and page-fault to get it back.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)


# Beside torch's OutOfMemoryError, there are plain RuntimeErrors that say one of these.
_SIGNS_OF_NO_MEMORY = (
    "CUBLAS_STATUS_ALLOC_FAILED",
    "HIPBLAS_STATUS_ALLOC_FAILED",
    "CUDA error: out of memory",
    "HIP error: out of memory",
    # On a MIG slice, torch may fail to word its error (pytorch issue 112377).
    "NVML_SUCCESS == r INTERNAL ASSERT FAILED",
)


def is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(
        sign in str(error) for sign in _SIGNS_OF_NO_MEMORY
    )
