"""The default's network: a ConvNeXt-Atto that classifies each place in the image."""

import timm
import torch
from torch import Tensor, nn

from road_context_ros.driver.model import LABELS
from road_context_ros.driver.train.network import CabinNetwork, Outputs
from road_context_ros.training.export import FromImage

PRETRAINED = "convnext_atto.d2_in1k"
SIZE = (256, 192)
GELU_SLOPE = 1.75
"""GELU(x) is close to SiLU(1.75 x) / 1.75, which takes a third of the time."""


class _Dense(nn.Module):
    """A scaled 1x1 convolution, as a product over the last axis."""

    def __init__(self, layer: nn.Module, gain: Tensor | float = 1.0) -> None:
        super().__init__()
        stored = layer.state_dict()
        self.weight = nn.Parameter((stored["weight"].flatten(1).T * gain).contiguous())
        self.bias = nn.Parameter(stored["bias"] * gain)

    def forward(self, features: Tensor) -> Tensor:
        return features @ self.weight + self.bias


@torch.no_grad()
def _swap_gelu_for_silu(mlp: timm.layers.Mlp) -> None:
    mlp.fc1.weight *= GELU_SLOPE
    mlp.fc1.bias *= GELU_SLOPE
    mlp.fc2.weight /= GELU_SLOPE
    mlp.act = nn.SiLU()


class ConvNext(CabinNetwork):
    """Its first stage and its depthwise kernels are frozen."""

    size = SIZE

    def __init__(self, *, pretrained: bool) -> None:
        super().__init__()
        body = timm.create_model(PRETRAINED, pretrained=pretrained, drop_path_rate=0.1)
        self.normalise = FromImage()
        self.stem, self.stages, self.norm = body.stem, body.stages, body.head.norm
        self.classes = nn.Conv2d(body.num_features, len(LABELS), 1)
        # Edges and colours need no retraining, and they cost the most.
        nn.ModuleList([self.stem, self.stages[0]]).requires_grad_(False)
        # oneDNN is slow at the gradients of large depthwise kernels.
        for stage in self.stages:
            for block in stage.blocks:
                block.conv_dw.requires_grad_(False)
        # The last stage works far out on GELU's tail, where SiLU is not like it.
        for stage in self.stages[:-1]:
            for block in stage.blocks:
                _swap_gelu_for_silu(block.mlp)

    def forward(self, image: Tensor) -> Outputs:
        features = self.stem(self.normalise(image))
        means = []
        for stage in self.stages:
            features = stage(features)
            means.append(features.mean((2, 3)))
        # Classifying each place and then averaging makes the activation maps a by-product.
        maps = self.classes(self.norm(features))
        # The early stages describe the cabin and the camera; the last knows only the activity.
        embedding = torch.cat(means[:-1], 1)
        return {"logits": maps.mean((2, 3)), "embedding": embedding, "activation": maps}

    @torch.no_grad()
    def fused_for_export(self) -> "ConvNext":
        """The form that is exported: channels last, and each scale merged into a layer."""
        for stage in self.stages:
            for block in stage.blocks:
                mlp, norm = block.mlp, nn.LayerNorm(len(block.gamma), block.norm.eps)
                norm.load_state_dict(block.norm.state_dict())
                mlp.fc1, mlp.fc2 = _Dense(mlp.fc1), _Dense(mlp.fc2, block.gamma)
                block.norm, block.gamma, block.use_conv_mlp = norm, None, False
        self.stages[0].requires_grad_(False)
        return self
