"""Building an ONNX graph, and making one of a single text serve a batch."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import (
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
    ValueInfoProto,
    compose,
    helper,
    numpy_helper,
)
from torch import Tensor

# The first with GELU as one operator.
OPSET = 20
# The oldest that has this opset. ONNX Runtime 1.17 refuses a later one.
IR_VERSION = 9
# The domain of ONNX Runtime's own operators.
RUNTIME = "com.microsoft"
LOGITS = "logits"
_INCLUDED = "traced_"


class Graph:
    def __init__(self, name: str) -> None:
        self._name = name
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def node_with_outputs(
        self, count: int, operator: str, *inputs: Any, **attributes: Any
    ) -> list[str]:
        """Adds a node. An input is a value's name, or else a constant that NumPy can read."""
        outputs = [f"{self._name}{len(self._nodes)}_{operator}{n or ''}" for n in range(count)]
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.node_with_outputs(1, operator, *inputs, **attributes)[0]

    def _constant(self, value: Any) -> str:
        name = f"{self._name}_constant{len(self._constants)}"
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def include(self, other: GraphProto, inputs: dict[str, str]) -> str:
        """Adds another graph, whose inputs become these values. Returns its output."""
        other = compose.add_prefix_graph(other, _INCLUDED)
        given = inputs.items()
        self._nodes += (
            helper.make_node("Identity", [own], [_INCLUDED + name]) for name, own in given
        )
        self._nodes += other.node
        self._constants += other.initializer
        return str(other.output[0].name)

    def finished(self, inputs: list[ValueInfoProto], output: ValueInfoProto) -> GraphProto:
        """The last node gives the output."""
        self._nodes[-1].output[0] = output.name
        return helper.make_graph(self._nodes, self._name, inputs, [output], self._constants)


def classifier(graph: Graph, inputs: list[str], outputs: int) -> ModelProto:
    """It takes what a tokenizer gives for a padded batch."""
    describe = helper.make_tensor_value_info
    tokens = [describe(name, TensorProto.INT64, ["texts", "tokens"]) for name in inputs]
    finished = graph.finished(tokens, describe(LOGITS, TensorProto.FLOAT, ["texts", outputs]))
    opsets = [helper.make_opsetid("", OPSET)]
    if RUNTIME in _domains(finished):
        opsets.append(helper.make_opsetid(RUNTIME, 1))
    return helper.make_model(finished, ir_version=IR_VERSION, opset_imports=opsets)


def _domains(graph: GraphProto) -> set[str]:
    inner = (attribute.g for node in graph.node for attribute in node.attribute)
    return {node.domain for node in graph.node}.union(*map(_domains, inner))


def text_by_text(
    logits_of: Callable[[Graph, dict[str, str]], str], inputs: list[str], outputs: int
) -> ModelProto:
    """A loop over the batch, in which `logits_of` gets one text at a time, without its padding."""
    body, rows = Graph("text"), {name: f"row_of_{name}" for name in inputs}
    real = body.node("Cast", rows["attention_mask"], to=TensorProto.BOOL)
    text = {name: body.node("Compress", row, real, axis=1) for name, row in rows.items()}
    body.node("Reshape", logits_of(body, text), [outputs])
    describe = helper.make_tensor_value_info
    of_a_text = body.finished(
        [describe(row, TensorProto.INT64, [1, "tokens"]) for row in rows.values()],
        describe("row_of_logits", TensorProto.FLOAT, [outputs]),
    )
    batch = Graph("batch")
    with_an_axis = (batch.node("Unsqueeze", name, [1]) for name in inputs)
    batch.node("Scan", *with_an_axis, body=of_a_text, num_scan_inputs=len(inputs))
    return classifier(batch, inputs, outputs)
