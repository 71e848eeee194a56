"""Telling that a GPU has run out of memory."""

import torch

# Beside torch's OutOfMemoryError, there are plain RuntimeErrors that say one of these.
_SIGNS = (
    "CUBLAS_STATUS_ALLOC_FAILED",
    "HIPBLAS_STATUS_ALLOC_FAILED",
    "CUDA error: out of memory",
    "HIP error: out of memory",
    # On a MIG slice, torch may fail to word its error (pytorch issue 112377).
    "NVML_SUCCESS == r INTERNAL ASSERT FAILED",
)


def is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in _SIGNS)
