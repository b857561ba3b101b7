"""Small ONNX graphs, written and read directly."""

from collections.abc import Mapping, Sequence

import onnx
from onnx import helper, numpy_helper

from road_context_ros.core.types import Array

# What ONNX Runtime 1.17, the oldest that we support, can load.
OPSET = 18
IR_VERSION = 9


def build_graph(
    nodes: Sequence[onnx.NodeProto],
    inputs: Mapping[str, Sequence[int | str]],
    outputs: Sequence[str],
    weights: Mapping[str, Array],
) -> bytes:
    """Serialise a network with float32 inputs of the given shapes, and float32 outputs."""
    real = onnx.TensorProto.FLOAT
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info(name, real, shape) for name, shape in inputs.items()],
        [helper.make_tensor_value_info(name, real, None) for name in outputs],
        [numpy_helper.from_array(values, name) for name, values in weights.items()],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    return bytes(model.SerializeToString())


def stored_weights(network: bytes) -> dict[str, Array]:
    initializers = onnx.load_from_string(network).graph.initializer
    return {weights.name: numpy_helper.to_array(weights) for weights in initializers}
