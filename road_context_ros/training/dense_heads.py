"""Small convolutional heads that predict for each cell of the backbone's `features`."""

from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.training.augmentation import AugmentedSample
from road_context_ros.training.export import to_onnx
from road_context_ros.training.onnx_graphs import stored_weights

FEATURES = 96
HIDDEN = 64
PRIOR_LOGIT = -4.5
"""The logit that a head starts with: nearly every cell is empty."""


class DenseHead(nn.Module):
    """`forward` gives what the exported head does. Training calls `layers`, then `loss`."""

    outputs: ClassVar[tuple[str, ...]]

    def __init__(self, biases: Sequence[float]) -> None:
        super().__init__()
        depthwise = nn.Conv2d(FEATURES, FEATURES, 3, padding=1, groups=FEATURES, bias=False)
        last = nn.Conv2d(HIDDEN, len(biases), 1)
        nn.init.dirac_(depthwise.weight, FEATURES)
        nn.init.normal_(last.weight, std=0.01)
        last.bias = nn.Parameter(torch.tensor(biases))
        self.layers = nn.Sequential(depthwise, nn.Conv2d(FEATURES, HIDDEN, 1), nn.ReLU(), last)

    def loss(self, raw: Tensor, views: Sequence[AugmentedSample]) -> Tensor:
        raise NotImplementedError

    def to_onnx(self) -> bytes:
        example = torch.zeros(1, FEATURES, 16, 24)
        return to_onnx(self, {"features": example}, self.outputs, free_axes=(2, 3))

    def load_onnx(self, network: bytes) -> None:
        stored = stored_weights(network)
        self.load_state_dict({name: torch.tensor(stored[name]) for name in self.state_dict()})


def masked_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """The mean cross-entropy, over the cells that are labelled."""
    labelled = (targets >= 0).float()
    each = functional.binary_cross_entropy_with_logits(logits, targets.clamp(0), reduction="none")
    return (each * labelled).sum() / labelled.sum().clamp(min=1)
