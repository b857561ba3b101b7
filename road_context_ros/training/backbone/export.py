"""The backbone as an int8 ONNX file."""

from collections.abc import Iterable

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.core.types import Array
from road_context_ros.training.backbone.network import FrontNetwork
from road_context_ros.training.export import to_onnx
from road_context_ros.training.int8 import quantise_static

BYTE_RANGE = {"rmin": np.array(0, np.float32), "rmax": np.array(255, np.float32)}
UNEVEN = "network.sixteenth.5.pw_proj.conv.weight"
QUANTISED = ["Conv", "Add", "Relu", "Resize", "Reshape", "Transpose"]


class _Packed(nn.Module):
    """The same network, with a first layer that takes four pixels at a time and gives two.

    ONNX Runtime's fast int8 convolution needs a multiple of four channels, and a pixel has three.
    """

    def __init__(self, network: FrontNetwork) -> None:
        super().__init__()
        self.network, stem = network, network.stem
        assert stem.bias is not None
        # The two outputs read pixels -1 to 1 and 1 to 3, of the eight from -4 to 3.
        shifted = torch.cat([functional.pad(stem.weight, (left, 5 - left)) for left in (3, 5)])
        self.weight = nn.Parameter(
            shifted.reshape(-1, 3, 3, 2, 4).permute(0, 4, 1, 2, 3).flatten(1, 2)
        )
        self.bias = nn.Parameter(stem.bias.repeat(2))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        fours = functional.pad(image.reshape(1, image.shape[1], -1, 12), (0, 0, 1, 0))
        fours = fours.permute(0, 3, 1, 2).float()
        twos = functional.conv2d(fours, self.weight, self.bias, (2, 1), (1, 0)).relu()
        half = twos.permute(0, 2, 3, 1).reshape(1, twos.shape[2], -1, len(self.bias) // 2)
        return self.network.after_stem(half.permute(0, 3, 1, 2))


def export_backbone(network: FrontNetwork, images: Iterable[Array]) -> bytes:
    """`images`, each as the network takes it, set the range of every layer."""
    example = {"picture": torch.zeros((1, 128, 192, 3), dtype=torch.uint8)}
    packed = _Packed(network.to(memory_format=torch.contiguous_format))
    exported = to_onnx(packed, example, ["features", "embedding"], free_axes=(1, 2))
    graph = onnx.load_from_string(exported).graph
    cast = next(node for node in graph.node if node.op_type == "Cast")
    quantised = quantise_static(
        exported,
        ({"picture": image[np.newaxis]} for image in images),
        op_types_to_quantize=QUANTISED,
        nodes_to_exclude=_around_uneven_layer(graph),
        extra_options={
            # The mean of each image's range, so that one odd image does not coarsen all.
            "CalibMovingAverage": True,
            "TensorQuantOverrides": {cast.output[0]: [BYTE_RANGE]},
        },
    )
    model = onnx.load_from_string(quantised)
    _take_bytes_directly(model.graph)
    return bytes(model.SerializeToString())


def _around_uneven_layer(graph: onnx.GraphProto) -> list[str]:
    """The nodes that make and take a sum whose channels differ fifty-fold in range."""
    convolution = next(node for node in graph.node if UNEVEN in node.input)
    addition = next(node for node in graph.node if convolution.output[0] in node.input)
    takers = [node for node in graph.node if addition.output[0] in node.input]
    return [node.name for node in (convolution, addition, *takers)]


def _take_bytes_directly(graph: onnx.GraphProto) -> None:
    """An image is already uint8 at a scale of 1, so it need not go to float and back."""
    cast = next(node for node in graph.node if node.op_type == "Cast")
    quantise = next(node for node in graph.node if cast.output[0] in node.input)
    next(node for node in graph.node if quantise.output[0] in node.input).input[0] = cast.input[0]
    graph.node.remove(cast)
    graph.node.remove(quantise)
