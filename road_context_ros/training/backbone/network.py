"""The front backbone: a MobileNetV4 with a feature pyramid, made to run in int8."""

from collections.abc import Sequence

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.core.image import WORKING_PIXELS
from road_context_ros.training.augmentation import AugmentedSample
from road_context_ros.training.dense_heads import (
    FEATURES,
    PRIOR_LOGIT,
    DenseHead,
    masked_cross_entropy,
)
from road_context_ros.training.export import FromImage

PRETRAINED = "mobilenetv4_conv_small.e2400_r224_in1k"
PIXELS = WORKING_PIXELS
DIMENSIONS = 256
SURFACE_WEIGHT = 1.5


def _block(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class FrontNetwork(nn.Module):
    """From `picture`, of any size that 32 divides, to `features` at an eighth and `embedding`."""

    def __init__(self, *, pretrained: bool = True) -> None:
        super().__init__()
        body = timm.create_model(PRETRAINED, pretrained=pretrained).eval()
        self.stem = _on_raw_pixels(nn.utils.fuse_conv_bn_eval(body.conv_stem, body.bn1))
        self.quarter, self.eighth, self.sixteenth, self.coarsest, widen = body.blocks
        self.from_coarsest = _block(128, 96, 1)
        self.from_sixteenth = _block(96, 96, 1)
        self.context = nn.Sequential(_block(96, 96, 3), _block(96, 64, 1))
        self.merge = nn.Sequential(_block(64, 64, 3), _block(64, FEATURES, 3))
        self.widen = widen
        self.projection = nn.Sequential(nn.Linear(960, 512), nn.ReLU(), nn.Linear(512, DIMENSIONS))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        return self.after_stem(self.stem(image.permute(0, 3, 1, 2).float()).relu_())

    def after_stem(self, half: Tensor) -> tuple[Tensor, Tensor]:
        eighth = self.eighth(self.quarter(half))
        sixteenth = self.sixteenth(eighth)
        coarsest = self.coarsest(sixteenth)
        coarse = self.from_sixteenth(sixteenth) + _upsampled(self.from_coarsest(coarsest))
        embedding = self.projection(
            functional.adaptive_avg_pool2d(self.widen(coarsest), 1).flatten(1)
        )
        return self.merge(eighth + _upsampled(self.context(coarse))), embedding


def _upsampled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


@torch.no_grad()
def _on_raw_pixels(stem: nn.Conv2d) -> nn.Conv2d:
    """Fold ImageNet's normalisation into the first layer, so that bytes go straight in."""
    mix = FromImage().mix
    assert stem.bias is not None
    stem.bias = nn.Parameter(stem.bias + torch.einsum("oihw,i->o", stem.weight, mix.bias))
    stem.weight = nn.Parameter(torch.einsum("oihw,ij->ojhw", stem.weight, mix.weight[..., 0, 0]))
    return stem


class SurfaceHead(DenseHead):
    """Where the road is free, and where snow is piled."""

    outputs = ("surface",)

    def __init__(self) -> None:
        super().__init__([-1.0, PRIOR_LOGIT])

    def forward(self, features: Tensor) -> Tensor:
        return torch.sigmoid(self.layers(features))

    def loss(self, raw: Tensor, views: Sequence[AugmentedSample]) -> Tensor:
        targets = raw.new_tensor(np.stack([view.maps[1:] for view in views]))
        return SURFACE_WEIGHT * masked_cross_entropy(raw, functional.avg_pool2d(targets, 2))
