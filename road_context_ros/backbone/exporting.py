"""The backbone as an int8 ONNX file."""

import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx
import torch
from onnx import helper
from onnxruntime.quantization import QuantType, quantize_static

from road_context_ros.backbone.network import FrontNetwork
from road_context_ros.core.picture import Array
from road_context_ros.learning.export import to_onnx

BLACK, WHITE = np.array(0, np.float32), np.array(255, np.float32)
QUANTISED = ["Conv", "Add", "Relu", "Resize", "GlobalAveragePool"]


def export_backbone(network: FrontNetwork, pictures: Iterable[Array]) -> bytes:
    """`pictures`, each as the network takes it, set the range of every layer."""
    example = torch.zeros((1, 128, 192, 3), dtype=torch.uint8)
    network = network.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    exact = onnx.load_from_string(
        to_onnx(network, {"picture": example}, ["features", "embedding"], free_axes=(1, 2))
    )
    first = next(node for node in exact.graph.node if node.op_type == "Conv")
    feeds = ({"picture": picture[np.newaxis]} for picture in pictures)
    logging.disable(logging.WARNING)  # It advises a pre-processing step that the export has done.
    with TemporaryDirectory() as folder:
        quantize_static(
            exact,
            Path(folder, "int8.onnx"),
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            op_types_to_quantize=QUANTISED,
            per_channel=True,
            # Seven bits: eight overflow on x86 processors without VNNI.
            reduce_range=True,
            activation_type=QuantType.QUInt8,
            extra_options={
                # The mean of each picture's range, so that one odd picture does not coarsen all.
                "CalibMovingAverage": True,
                "TensorQuantOverrides": {first.input[0]: [{"rmin": BLACK, "rmax": WHITE}]},
            },
        )
        model = onnx.load(Path(folder, "int8.onnx"))
    logging.disable(logging.NOTSET)
    _take_bytes_directly(model.graph)
    return bytes(model.SerializeToString())


def _take_bytes_directly(graph: onnx.GraphProto) -> None:
    """A picture is already uint8 at a scale of 1, so it need not go to float and back."""
    first = next(node for node in graph.node if node.op_type == "QuantizeLinear")
    last = next(node for node in graph.node if first.output[0] in node.input)
    skipped = [first]
    while skipped[-1].input[0] != "picture":
        skipped.append(next(node for node in graph.node if skipped[-1].input[0] in node.output))
    for node in skipped:
        graph.node.remove(node)
    graph.node.insert(
        0, helper.make_node("Transpose", ["picture"], last.input[:1], perm=[0, 3, 1, 2])
    )
