"""From PyTorch to ONNX."""

import logging
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from road_context_ros.core.imagenet import IMAGENET_MEAN, IMAGENET_STD
from road_context_ros.training.onnx_graphs import IR_VERSION, OPSET
from road_context_ros.training.standardiser import Standardiser


class FromImage(torch.nn.Module):
    """From NxHxWx3 uint8 BGR to what ImageNet networks take, inside the graph."""

    def __init__(self) -> None:
        super().__init__()
        std = torch.tensor(IMAGENET_STD)
        # One 1x1 convolution swaps the channels and normalises them.
        self.mix = torch.nn.Conv2d(3, 3, 1).requires_grad_(False)
        self.mix.weight.copy_(torch.diag(1 / (255 * std)).flip(1)[..., None, None])
        self.mix.bias = torch.nn.Parameter(-torch.tensor(IMAGENET_MEAN) / std, False)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.mix.forward(image.permute(0, 3, 1, 2).float())


class Standardise(torch.nn.Module):
    """A Standardiser, inside the graph."""

    def __init__(self, standardiser: Standardiser) -> None:
        super().__init__()
        self.mean, self.std = (torch.nn.Buffer(torch.tensor(part).float()) for part in standardiser)

    @classmethod
    def fit(cls, features: torch.Tensor) -> "Standardise":
        return cls(Standardiser.fit(features.numpy(), floor=0.1))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return (features - self.mean) / self.std


def to_onnx(
    module: torch.nn.Module,
    inputs: Mapping[str, torch.Tensor],
    outputs: Sequence[str],
    *,
    free_axes: Sequence[int] = (),
    half_weights: bool = False,
) -> bytes:
    """Export for inputs of these shapes, but for `free_axes`, which may have any length."""
    free = [dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC) for _ in inputs]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=free if free_axes else None,
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    model.ir_version = IR_VERSION
    for node in model.graph.node:
        del node.metadata_props[:]  # Stack traces, with the paths of the machine that trained.
    if half_weights:
        _store_as_half(model.graph)
    return bytes(model.SerializeToString())


def _store_as_half(graph: onnx.GraphProto) -> None:
    """Halve the file. The runtime folds the casts on loading, and computes in float32."""
    for weights in graph.initializer:
        name, values = weights.name, numpy_helper.to_array(weights)
        if values.dtype == np.float32 and values.size >= 4096:
            weights.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
