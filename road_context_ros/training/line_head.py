"""The lane finder's head, and what it learns from an image's lines."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from road_context_ros.camera.detector import STRIDE
from road_context_ros.training.augmentation import AugmentedSample
from road_context_ros.training.dense_heads import RARE, DenseHead, map_loss

LINE_WEIGHT, VANISHING_WEIGHT = 12.0, 0.12
VANISHING_SPREAD = 0.8
"""In cells."""


class LineHead(DenseHead):
    """Each cell answers for its four quarters' lines, and for holding the vanishing point."""

    outputs = ("lines", "vanishing")

    def __init__(self) -> None:
        super().__init__([RARE] * 4 + [0.0])

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        raw = self.layers(features)
        vanishing = raw[:, 4:].flatten(2).softmax(2).reshape_as(raw[:, 4:])
        return self.line_logits(raw).sigmoid(), vanishing

    @staticmethod
    def line_logits(raw: Tensor) -> Tensor:
        return functional.pixel_shuffle(raw[:, :4], 2)

    def loss(self, raw: Tensor, views: Sequence[AugmentedSample]) -> Tensor:
        lines = torch.from_numpy(np.stack([view.maps[:1] for view in views]))
        loss = LINE_WEIGHT * map_loss(self.line_logits(raw), lines)

        rows, columns = raw.shape[2:]
        points = torch.from_numpy(np.array([view.vanishing / STRIDE for view in views])).float()
        known = ((points > 0) & (points < torch.tensor([columns, rows]))).all(1)
        across, down = (
            (
                -((torch.arange(count) + 0.5 - places[:, None]) / VANISHING_SPREAD).square() / 2
            ).softmax(1)
            for count, places in zip((columns, rows), points[known].T, strict=True)
        )
        wanted = (down[:, :, None] * across[:, None]).flatten(1)
        astray = functional.cross_entropy(raw[known, 4].flatten(1), wanted, reduction="sum")
        return loss + VANISHING_WEIGHT * astray / max(int(known.sum()), len(views) // 4)
