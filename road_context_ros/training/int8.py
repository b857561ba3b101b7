"""ONNX networks in int8, and their weights read back."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx

from road_context_ros.core.types import Array
from road_context_ros.training.onnx_graphs import stored_weights

# isort: off
import road_context_ros.inference.network  # noqa: F401  It turns ONNX Runtime's telemetry off.
from onnxruntime import quantization

QUANTISED, SCALE = "_quantized", "_scale"


def quantise_static(network: bytes, feeds: Iterable[Mapping[str, Array]], **options: Any) -> bytes:
    """`feeds` calibrate each layer's range. `options` are ONNX Runtime's."""
    remaining = iter(feeds)
    return _quantise(
        quantization.quantize_static,
        network,
        calibration_data_reader=SimpleNamespace(get_next=lambda: next(remaining, None)),
        activation_type=quantization.QuantType.QUInt8,
        **options,
    )


def quantise_dynamic(network: bytes, name_part: str) -> bytes:
    """Quantise the dense layers whose weights are so named. Each finds its range as it runs."""
    nodes = onnx.load_from_string(network).graph.node
    layers = [n.name for n in nodes if n.op_type == "MatMul" and name_part in n.input[1]]
    return _quantise(
        quantization.quantize_dynamic,
        network,
        op_types_to_quantize=["MatMul"],
        nodes_to_quantize=layers,
    )


def _quantise(quantiser: Callable[..., None], network: bytes, **options: Any) -> bytes:
    model = onnx.load_from_string(network)
    quantization.quant_utils.add_pre_process_metadata(model)  # The exporter has done that step.
    with TemporaryDirectory() as folder:
        path = Path(folder, "int8.onnx")
        # Seven-bit weights: with eight, sums overflow on x86 processors without VNNI.
        quantiser(model, path, per_channel=True, reduce_range=True, **options)
        return path.read_bytes()


def float_weights(network: bytes) -> dict[str, Array]:
    """The weights of a network from `quantise_dynamic`, by their first names."""
    stored = stored_weights(network)
    layers = [name.removesuffix(QUANTISED) for name in stored if name.endswith(QUANTISED)]
    return stored | {
        name: stored[name + QUANTISED].astype(np.float32) * stored[name + SCALE] for name in layers
    }
