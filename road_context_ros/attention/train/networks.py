"""The three networks and their losses. Each starts as the first stages of a MobileNetV4."""

from collections.abc import Mapping

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.camera import face_views
from road_context_ros.camera.face_views import FEATURES

PRETRAINED = "mobilenetv4_conv_small.e2400_r224_in1k"
CHANNELS = 96
Batch = Mapping[str, Tensor]


class Trunk(nn.Module):
    """Grey levels in, features at a stride of 16 out. Each view is standardised by itself."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        whole = timm.create_model(PRETRAINED, pretrained=pretrained, in_chans=1)
        blocks = list(whole.get_submodule("blocks").children())[:3]
        stem = [whole.get_submodule("conv_stem"), whole.get_submodule("bn1")]
        self.layers = nn.Sequential(*stem, *blocks)

    def forward(self, image: Tensor) -> Tensor:
        centred = image - image.mean((2, 3), keepdim=True)
        spread = centred.square().mean((2, 3), keepdim=True).sqrt()
        features: Tensor = self.layers(centred / (spread + 4))
        return features


def _convolution(inputs: int, outputs: int, kernel: int = 1, groups: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _embedding(view: face_views.FaceCrop, pretrained: bool) -> nn.Sequential:
    """Flattened, not pooled: where things are in the view matters."""
    cells = (view.pixels // face_views.STRIDE) ** 2
    dense = nn.Linear(32 * cells, FEATURES, bias=False)
    layers = [_convolution(CHANNELS, 32), nn.Flatten(), dense, nn.BatchNorm1d(FEATURES), nn.ReLU()]
    return nn.Sequential(Trunk(pretrained), *layers)


def _small(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    with torch.no_grad():
        layer.weight.mul_(0.1)
    return layer


def _l1(predicted: Tensor, target: Tensor) -> Tensor:
    """Like `_cross_entropy`, over the targets that are not NaN."""
    known = ~target.isnan()
    return (predicted[known] - target[known]).abs().sum() / known.sum().clamp(min=1)


def _cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    known = ~target.isnan()
    smoothed = target[known] * 0.99 + 0.002
    total = functional.binary_cross_entropy_with_logits(logits[known], smoothed, reduction="sum")
    return total / known.sum().clamp(min=1)


def _tiled(views: Tensor) -> Tensor:
    return torch.cat(torch.cat(views.chunk(2), -1).chunk(2), -2)


def _untiled(mosaics: Tensor) -> Tensor:
    return torch.cat(torch.cat(mosaics.chunk(2, -2)).chunk(2, -1))


class FaceNetwork(nn.Module):
    """`points` are the box's corners and the eyes, in sides of the view from its centre."""

    view = face_views.FACE
    outputs = ("face", "points", "pose", "yawning", "features")

    def __init__(self, pretrained: bool = True) -> None:
        super().__init__()
        self.embed = _embedding(self.view, pretrained)
        self.head = _small(nn.Linear(FEATURES, 13))

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        features = self.embed(image)
        out = self.head(features)
        return 4 * out[:, 0], out[:, 1:9] / 4, out[:, 9:12], 4 * out[:, 12], features

    def loss(self, batch: Batch) -> Tensor:
        face, points, pose, yawning, _ = self(batch["image"])
        return (
            _cross_entropy(face, batch["face"])
            + 8 * _l1(points[:, :4], batch["points"][:, :4])
            + 12 * _l1(points[:, 4:], batch["points"][:, 4:])
            + 3 * _l1(pose, batch["pose"])
            + 2 * _l1(pose[:, 0], batch["pose"][:, 0])
            + 0.7 * _cross_entropy(yawning, batch["yawning"])
        )


class EyeNetwork(nn.Module):
    view = face_views.EYE
    outputs = ("closed", "hidden", "features")

    def __init__(self, pretrained: bool = True) -> None:
        super().__init__()
        self.embed = _embedding(self.view, pretrained)
        self.head = nn.Linear(FEATURES, 2)

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        features = self.embed(image)
        out = self.head(features)
        return out[:, 0], out[:, 1], features

    def loss(self, batch: Batch) -> Tensor:
        closed, hidden, _ = self(batch["image"])
        covered = batch["state"] == 2
        state = batch["state"].masked_fill(covered, torch.nan)
        return _cross_entropy(closed, state) + _cross_entropy(hidden, covered.float())


class SceneNetwork(nn.Module):
    """Fully convolutional: an anchor-free face detector, and a heat map of phones."""

    view = face_views.SCENE
    outputs = ("face_map", "boxes", "phone_map", "features")
    mosaic = False
    """Whether `loss` tiles its views two by two, so that not every cell is near an edge."""

    def __init__(self, pretrained: bool = True) -> None:
        super().__init__()
        context = _convolution(CHANNELS, CHANNELS, 3, groups=CHANNELS)
        self.embed = nn.Sequential(Trunk(pretrained), context, _convolution(CHANNELS, FEATURES))
        self.head = _small(nn.Conv2d(FEATURES, 6, 1))

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        features = self.embed(image)
        out = self.head(features)
        return 3 * out[:, 0] - 3, out[:, 1:5], 3 * out[:, 5] - 4, features

    def loss(self, batch: Batch) -> Tensor:
        if self.mosaic:
            face_map, boxes, phone_map, _ = map(_untiled, self(_tiled(batch["image"])))
        else:
            face_map, boxes, phone_map, _ = self(batch["image"])
        return (
            10 * _cross_entropy(face_map, batch["face_map"])
            + _l1(boxes, batch["boxes"])
            + 10 * _cross_entropy(phone_map, batch["phone_map"])
            + 0.5 * _cross_entropy(phone_map.amax((1, 2)), batch["phone"])
        )
