"""Writing a large safetensors file one tensor at a time.

A job that is told to stop has seconds to save gigabytes. The library's `save` first copies all
tensors twice. Its `save_file` does not, but makes a file that only its owner can read, leaves a
temporary file behind when it is killed, and does not raise OSError for a full disk.
"""

import json
from collections.abc import Mapping
from pathlib import Path

import torch

from winning_tickets.files import Json, atomic

_TYPE_NAMES = {
    torch.float64: "F64",
    torch.float32: "F32",
    torch.float16: "F16",
    torch.bfloat16: "BF16",
    torch.int64: "I64",
    torch.int32: "I32",
    torch.uint8: "U8",
    torch.bool: "BOOL",
}


def save_tensors(path: Path, tensors: Mapping[str, torch.Tensor], **metadata: str) -> None:
    # The widest dtypes go first, so that each tensor is aligned to its element size.
    names = sorted(tensors, key=lambda name: (-tensors[name].element_size(), name))
    header: Json = {"__metadata__": {"format": "pt", **metadata}}
    end = 0
    for name in names:
        tensor = tensors[name]
        start, end = end, end + tensor.nbytes
        kind = _TYPE_NAMES[tensor.dtype]
        header[name] = {"dtype": kind, "shape": tensor.shape, "data_offsets": [start, end]}
    encoded = json.dumps(header).encode()
    encoded += b" " * (-len(encoded) % 8)

    with atomic(path) as file:
        file.write(len(encoded).to_bytes(8, "little") + encoded)
        for name in names:
            file.write(tensors[name].detach().cpu().ravel().view(torch.uint8).numpy().data)
