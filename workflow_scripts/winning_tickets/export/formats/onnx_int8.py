"""The ONNX file with matrices and embeddings in 8 bits. Activations are quantized as they come."""

from pathlib import Path
from typing import Any

from onnxruntime.quantization import QuantType, quantize_dynamic

from winning_tickets.export.formats import onnx
from winning_tickets.export.runtime import Agreement, Runtime
from winning_tickets.export.stored_run import StoredRun
from winning_tickets.export.verifying import verify_predictions

CARD, open_runtime = onnx.CARD, onnx.open_runtime


def write(_model: Any, _run: StoredRun, weights: Path) -> None:
    with onnx.quietly():
        # With all 8 bits, the sums overflow on processors without VNNI, and nothing says so.
        quantize_dynamic(
            weights, weights, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
        )


def verify(run: StoredRun, runtime: Runtime, _folder: Path) -> Agreement:
    return verify_predictions(run, runtime, "int8")
