"""The default: a ConvNeXt-Atto that teaches itself on unlabelled frames, at growing sizes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import timm
import torch
from torch import Tensor, nn

from road_context_ros.core.classifier import softmax
from road_context_ros.core.picture import Array, Size, resize
from road_context_ros.driver.classifier import LABELS
from road_context_ros.driver.simulation import render_cabin
from road_context_ros.driver.training import augmentation
from road_context_ros.driver.training.fitting import (
    BATCH,
    Network,
    Outputs,
    batches,
    fast_arithmetic,
    fit,
    infer,
    steps_for,
)
from road_context_ros.driver.training.lesson import Lesson, detail, one_hot
from road_context_ros.driver.training.pseudo_labels import agreed_labels, look_alikes
from road_context_ros.learning.export import FromPicture

PRETRAINED = "convnext_atto.d2_in1k"
SIZE = (256, 192)
EPOCHS = 16
SIMULATED_SHARE = 0.02
GELU_SLOPE = 1.75
"""GELU(x) is close to SiLU(1.75 x) / 1.75, which takes a third of the time."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stage:
    size: Size
    share_of_epochs: float
    learning_rate: float


# Small inputs learn posture cheaply; the last stage learns to see phones and cups.
STAGES = (Stage((128, 96), 0.35, 6e-4), Stage((160, 128), 0.4, 6e-4), Stage(SIZE, 1.0, 4e-4))


class _Dense(nn.Module):
    """A scaled 1x1 convolution, as a product over the last axis."""

    def __init__(self, layer: nn.Module, gain: Tensor | float, bias_gain: Tensor | float) -> None:
        super().__init__()
        stored = layer.state_dict()
        self.weight = nn.Parameter((stored["weight"].flatten(1).T * gain).contiguous())
        self.bias = nn.Parameter(stored["bias"] * bias_gain)

    def forward(self, features: Tensor) -> Tensor:
        return features @ self.weight + self.bias


class ConvNext(Network):
    size = SIZE

    def __init__(self, *, pretrained: bool) -> None:
        super().__init__()
        body = timm.create_model(PRETRAINED, pretrained=pretrained, drop_path_rate=0.1)
        self._from_imagenet = pretrained
        self.normalise = FromPicture()
        self.stem, self.stages, self.norm = body.stem, body.stages, body.head.norm
        self.classes = nn.Conv2d(body.num_features, len(LABELS), 1)
        # Edges and colours need no retraining, and they cost the most.
        nn.ModuleList([self.stem, self.stages[0]]).requires_grad_(False)

    def forward(self, picture: Tensor) -> Outputs:
        features = self.stem(self.normalise(picture))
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
    def streamlined(self) -> "ConvNext":
        """The form that is exported: channels last, and each scale merged into a layer."""
        for stage in self.stages:
            # The last stage works far out on GELU's tail, where SiLU is not like it.
            exact = stage is self.stages[-1]
            slope = 1.0 if exact else GELU_SLOPE
            for block in stage.blocks:
                mlp, norm = block.mlp, nn.LayerNorm(len(block.gamma), block.norm.eps)
                norm.load_state_dict(block.norm.state_dict())
                mlp.fc1, mlp.act = _Dense(mlp.fc1, slope, slope), mlp.act if exact else nn.SiLU()
                mlp.fc2 = _Dense(mlp.fc2, block.gamma / slope, block.gamma)
                block.norm, block.gamma, block.use_conv_mlp = norm, None, False
        self.stages[0].requires_grad_(False)
        return self

    def also_familiar(self) -> Sequence[Array]:
        return simulated_cabins()[0][::2] if self._from_imagenet else ()


def simulated_cabins() -> tuple[list[Array], Array]:
    """Drawn frames of each activity, so that the demo works with no footage."""
    truth = np.arange(30 * len(LABELS)) % len(LABELS)
    drawn = (render_cabin(LABELS[c], 0.37 * n, seed=1000 + n) for n, c in enumerate(truth))
    return [resize(picture, SIZE) for picture in drawn], truth


def practise(
    network: Network,
    pictures: Sequence[Array],
    targets: Array,
    emphasis: Array,
    random: np.random.Generator,
    *,
    size: Size,
    steps: int,
    learning_rate: float,
) -> None:
    """Train on augmented pictures, each drawn in proportion to its emphasis."""
    classes = targets.argmax(axis=1)
    ladders = {c: np.cumsum(emphasis * (classes == c)) for c in np.unique(classes)}
    everything = np.cumsum(emphasis)

    def pick(ladder: Array) -> int:
        return int(np.searchsorted(ladder, random.random() * ladder[-1], side="right"))

    def augmented(index: int) -> Array:
        picture = resize(pictures[index], size)
        if random.random() < 0.5:
            other = resize(pictures[pick(ladders[classes[index]])], size)
            picture = augmentation.splice(picture, other, random)
        picture = augmentation.change_light(augmentation.move_camera(picture, random), random)
        return augmentation.cover_patch(picture, random) if random.random() < 0.4 else picture

    def draw_batch() -> tuple[Tensor, Array]:
        chosen = [pick(everything) for _ in range(BATCH)]
        return torch.from_numpy(np.stack([augmented(index) for index in chosen])), targets[chosen]

    fit(
        network,
        draw_batch,
        steps=steps,
        learning_rate=learning_rate,
        decay=0.05,
        label_smoothing=0.04,
    )


def train_convnext(lesson: Lesson) -> Network:
    network = ConvNext(pretrained=True)
    drawn, drawn_truth = simulated_cabins()
    neighbours = look_alikes(lesson.unlabelled) if lesson.unlabelled else None
    pictures, targets = lesson.pictures, lesson.targets
    for stage in STAGES:
        emphasis = detail(pictures, stage.size)
        total = emphasis.sum()
        steps = steps_for(lesson.epochs(EPOCHS) * stage.share_of_epochs, total)
        log.info("%d steps at %dx%d on %d pictures", steps, *stage.size, len(pictures))
        practise(
            network,
            pictures + drawn,
            np.vstack([targets, one_hot(drawn_truth)]),
            np.append(emphasis, [SIMULATED_SHARE * total / len(drawn)] * len(drawn)),
            lesson.random,
            size=stage.size,
            steps=steps,
            learning_rate=stage.learning_rate,
        )
        if neighbours is not None and stage is not STAGES[-1]:
            with fast_arithmetic():
                logits = infer(network, batches(lesson.unlabelled, stage.size), "logits")
            kept, labels = agreed_labels(softmax(logits), neighbours)
            pictures = lesson.pictures + [lesson.unlabelled[index] for index in kept]
            targets = np.vstack([lesson.targets, labels])
    return network.streamlined()
