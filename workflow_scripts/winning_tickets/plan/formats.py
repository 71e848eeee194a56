"""The formats that a run can be exported in."""

from dataclasses import dataclass

from winning_tickets.artifacts.file_names import ONNX_MODEL, WEIGHTS


@dataclass(frozen=True)
class Format:
    """The module of its name in `export/formats` writes, opens and verifies it."""

    # In --format, and in the column `format`.
    name: str
    # In figures, printed tables and the answer.
    label: str
    weights_file: str
    marker: str
    # The format whose verified file it converts.
    made_from: "Format | None" = None
    # Whether it computes the texts of a batch one by one, so that a batch gains nothing.
    takes_texts_singly: bool = False


# Plain transformers. Every other format is held to the parent in this one.
TORCH = Format("torch", "transformers", WEIGHTS, "o")
ONNX = Format("onnx", "ONNX", ONNX_MODEL, "s")
EXPORT_FORMATS = {
    format_.name: format_
    for format_ in [
        TORCH,
        ONNX,
        Format("onnx_int8", "ONNX int8", ONNX_MODEL, "^", made_from=ONNX, takes_texts_singly=True),
    ]
}
