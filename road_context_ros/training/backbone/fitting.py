"""Multi-task training of the backbone and its heads, quickly enough for one CPU core."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.core.types import Array
from road_context_ros.inference.backbone import fitted_size
from road_context_ros.training.augmentation import mosaic_view, random_view
from road_context_ros.training.backbone.dataset import BackboneDataset
from road_context_ros.training.backbone.network import DIMENSIONS, PIXELS, FrontNetwork, SurfaceHead
from road_context_ros.training.box_head import BoxHead
from road_context_ros.training.line_head import LineHead
from road_context_ros.training.loop import Step, Trainer, trapezoid

WHOLE_VIEWS, MOSAIC_VIEWS = 8, 4
"""In a batch."""
ASPECT_RATIOS = {(16, 9): 0.66, (10, 3): 0.14, (4, 3): 0.15, (1, 1): 0.05}
LOGIT_SCALE = 12.0
EMBEDDING_WEIGHT, CLASS_WEIGHT = 2.0, 0.35
LEARNING_RATE, WEIGHT_DECAY = 1.2e-3, 0.03
SCHEDULE = trapezoid(warm_up=0.015, cool_down=0.6)
QUANTISED_FROM = 0.97
"""For the rest of the steps the kernels are frozen as int8, and the other weights adjust."""
WEIGHT_LEVELS = 64


class MultiTaskNetwork(nn.Module):
    """The backbone with its dense heads, and a linear classifier for each of `class_counts`."""

    def __init__(self, class_counts: Sequence[int], *, pretrained: bool = True) -> None:
        super().__init__()
        self.backbone = FrontNetwork(pretrained=pretrained)
        self.boxes, self.lines, self.surface = BoxHead(), LineHead(), SurfaceHead()
        self.classes = nn.ModuleList(nn.Linear(DIMENSIONS, count) for count in class_counts)

    def class_weights(self, index: int) -> Array:
        """As LinearHead takes them."""
        weights, bias = (values.detach().numpy() for values in self.classes[index].parameters())
        return np.vstack([LOGIT_SCALE * weights.T, LOGIT_SCALE * bias])

    def loss(self, dataset: BackboneDataset, step: Step) -> Tensor:
        random, samples = step.random, dataset.samples
        shape = random.choice(list(ASPECT_RATIOS), p=list(ASPECT_RATIOS.values()))
        size = fitted_size(shape, PIXELS)
        rows = draw_rows(dataset.sample_weights, WHOLE_VIEWS, random)
        views = [random_view(samples[row], size, random) for row in rows]
        for _ in range(MOSAIC_VIEWS):
            pair = [samples[row] for row in draw_rows(dataset.mosaic_weights, 2, random)]
            views.append(mosaic_view(pair, size, random))

        heads = self.boxes, self.lines, self.surface
        with step.autocast():
            features, embedding = self.backbone(step.tensor(np.stack([v.pixels for v in views])))
            outputs = [head.layers(features) for head in heads]
        losses = [head.loss(raw.float(), views) for head, raw in zip(heads, outputs, strict=True)]
        direction = functional.normalize(embedding[:WHOLE_VIEWS].float())
        similarity = (direction * step.tensor(dataset.embeddings[rows])).sum(1).mean()
        losses.append(EMBEDDING_WEIGHT * (1 - similarity))
        for head, targets in zip(self.classes, dataset.classes, strict=True):
            error = functional.cross_entropy(
                LOGIT_SCALE * head(direction), step.tensor(targets[rows])
            )
            losses.append(CLASS_WEIGHT * error)
        return torch.stack(losses).sum()


def draw_rows(weights: Array, count: int, random: np.random.Generator) -> Array:
    return random.choice(len(weights), count, p=weights / weights.sum())


def fit(trainer: Trainer, network: MultiTaskNetwork, dataset: BackboneDataset, steps: int) -> None:
    early = nn.ModuleList([network.backbone.stem, network.backbone.quarter])  # They are generic.
    _round_and_freeze(early.requires_grad_(False))
    network.to(memory_format=torch.channels_last)
    # oneDNN is slow at the gradients of large, and of strided bfloat16, depthwise kernels.
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.requires_grad_(layer.kernel_size == (3, 3))
            if layer.stride != (1, 1):
                layer.__class__ = _InFloat32

    def loss(step: Step) -> Tensor:
        early.eval()
        if step.done >= QUANTISED_FROM:
            _round_and_freeze(network.backbone)
        return network.loss(dataset, step)

    trainer.fit(
        network,
        loss,
        steps=steps,
        learning_rate=LEARNING_RATE,
        schedule=SCHEDULE,
        weight_decay=WEIGHT_DECAY,
        max_grad_norm=10,
        muon=True,
    )


def _round_and_freeze(part: nn.Module) -> None:
    """Put the kernels on the grid that the export rounds them to. A repeat changes nothing."""
    for layer in part.modules():
        if isinstance(layer, nn.Conv2d):
            kernels = layer.weight.requires_grad_(False)
            step = kernels.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / WEIGHT_LEVELS
            kernels.copy_((kernels / step).round() * step)


class _InFloat32(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)
