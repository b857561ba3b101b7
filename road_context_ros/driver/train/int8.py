"""The default network's dense layers in int8, and its weights read back."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnxruntime.quantization import quant_utils, quantize_dynamic

from road_context_ros.core.types import Array
from road_context_ros.training.onnx_graphs import stored_weights

QUANTISED, SCALE = "_quantized", "_scale"


def with_int8_layers(network: bytes) -> bytes:
    """Each layer takes its input's range as it runs, so no cabin can fall outside it."""
    model = onnx.load_from_string(network)
    layers = [n.name for n in model.graph.node if n.op_type == "MatMul" and ".mlp." in n.input[1]]
    quant_utils.add_pre_process_metadata(model)  # The exporter has done that.
    with TemporaryDirectory() as folder:
        path = Path(folder, "int8.onnx")
        # With all eight bits, sums overflow on processors that lack VNNI.
        quantize_dynamic(
            model, path, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_quantize=layers
        )
        return path.read_bytes()


def float_weights(network: bytes) -> dict[str, Array]:
    stored = stored_weights(network)
    layers = [name.removesuffix(QUANTISED) for name in stored if name.endswith(QUANTISED)]
    return stored | {
        name: stored[name + QUANTISED].astype(np.float32) * stored[name + SCALE] for name in layers
    }
