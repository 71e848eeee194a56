"""A model as an ONNX graph: written node by node for a known family, and traced for any other."""
