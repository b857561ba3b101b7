"""Teaching the backbone and its heads together, quickly enough for one CPU core."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from road_context_ros.core.types import Array
from road_context_ros.inference.backbone import fitted_size
from road_context_ros.training.augmentation import stacked_view, whole_view
from road_context_ros.training.backbone.dataset import BackboneDataset
from road_context_ros.training.backbone.network import DIMENSIONS, PIXELS, FrontNetwork, SurfaceHead
from road_context_ros.training.box_head import BoxHead
from road_context_ros.training.line_head import LineHead
from road_context_ros.training.optimiser import Optimiser

WHOLE, STACKED = 8, 4
"""Views of each kind in a batch."""
SHAPES = {(16, 9): 0.66, (10, 3): 0.14, (4, 3): 0.15, (1, 1): 0.05}
LOGIT_SCALE = 12.0
EMBEDDING_WEIGHT, CLASS_WEIGHT = 2.0, 0.35
RATE, DECAY = 1.2e-3, 0.03
WARM_UP, COOL_DOWN, ROUNDED = 0.015, 0.6, 0.03
"""Shares of the steps. In the last ones the kernels are fixed as int8, and the rest makes up."""
WEIGHT_LEVELS = 64


class MultiTaskNetwork(nn.Module):
    def __init__(self, class_counts: Sequence[int], *, pretrained: bool = True) -> None:
        super().__init__()
        self.backbone = FrontNetwork(pretrained=pretrained)
        self.boxes, self.lines, self.surface = BoxHead(), LineHead(), SurfaceHead()
        self.classes = nn.ModuleList(nn.Linear(DIMENSIONS, count) for count in class_counts)

    def class_weights(self, index: int) -> Array:
        """As `learning.heads.LinearHead` takes them."""
        weights, bias = (values.detach().numpy() for values in self.classes[index].parameters())
        return np.vstack([LOGIT_SCALE * weights.T, LOGIT_SCALE * bias])

    def losses(self, dataset: BackboneDataset, random: np.random.Generator) -> dict[str, Tensor]:
        size = fitted_size(random.choice(list(SHAPES), p=list(SHAPES.values())), PIXELS)
        rows = random.choice(len(dataset.samples), WHOLE, p=dataset.chances / dataset.chances.sum())
        views = [whole_view(dataset.samples[row], size, random) for row in rows]
        chances = dataset.box_chances / dataset.box_chances.sum()
        for pair in random.choice(len(chances), (STACKED, 2), p=chances):
            views.append(stacked_view([dataset.samples[row] for row in pair], size, random))

        heads = {"boxes": self.boxes, "lines": self.lines, "surface": self.surface}
        with torch.autocast("cpu"):
            images = torch.from_numpy(np.stack([view.pixels for view in views]))
            features, embedding = self.backbone(images)
            raw = {name: head.layers(features) for name, head in heads.items()}
        losses = {name: head.loss(raw[name].float(), views) for name, head in heads.items()}
        direction = functional.normalize(embedding[:WHOLE].float())
        likeness = (direction * torch.from_numpy(dataset.embeddings[rows])).sum(1).mean()
        wrong = (
            functional.cross_entropy(LOGIT_SCALE * head(direction), torch.from_numpy(wanted[rows]))
            for head, wanted in zip(self.classes, dataset.classes, strict=True)
        )
        return losses | {
            "embedding": EMBEDDING_WEIGHT * (1 - likeness),
            "classes": CLASS_WEIGHT * torch.stack(list(wrong)).sum(),
        }


def fit(
    learner: MultiTaskNetwork, dataset: BackboneDataset, steps: int, seed: int
) -> Iterator[dict[str, float]]:
    """Take the steps, giving each one's losses."""
    random = np.random.default_rng(seed)
    _prepare(learner)
    optimiser = Optimiser(learner, muon=True, decay=DECAY, clip=10)
    for step in range(steps):
        if step == int((1 - ROUNDED) * steps):
            _round_and_freeze(learner.backbone)
        done = step / steps
        share = min((step + 1) / (WARM_UP * steps), 1, (1 - done) / COOL_DOWN)
        losses = learner.losses(dataset, random)
        optimiser.descend(sum(losses.values(), torch.zeros(())), RATE * share)
        yield {name: loss.item() for name, loss in losses.items()}
    learner.eval()


def _round_and_freeze(part: nn.Module) -> None:
    """Put the kernels on the grid that the export rounds them to."""
    for layer in part.modules():
        if isinstance(layer, nn.Conv2d):
            kernels = layer.weight.requires_grad_(False)
            step = kernels.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / WEIGHT_LEVELS
            kernels.copy_((kernels / step).round() * step)


class _InFloat32(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)


def _prepare(learner: MultiTaskNetwork) -> None:
    """Keep the generic first layers, and step round oneDNN's slow gradients."""
    learner.train().to(memory_format=torch.channels_last)
    for early in (learner.backbone.stem, learner.backbone.quarter):
        _round_and_freeze(early.eval().requires_grad_(False))
    for layer in learner.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.requires_grad_(layer.kernel_size == (3, 3))
            if layer.stride != (1, 1):
                layer.__class__ = _InFloat32
