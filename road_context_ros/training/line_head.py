"""The lane detector's head, and its loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from road_context_ros.camera.detector import STRIDE
from road_context_ros.training.augmentation import AugmentedSample
from road_context_ros.training.dense_heads import PRIOR_LOGIT, DenseHead, masked_cross_entropy

LINE_WEIGHT, VANISHING_WEIGHT = 12.0, 0.12
VANISHING_SIGMA = 0.8
"""In cells."""


class LineHead(DenseHead):
    """A heat map of lines at half the stride, by pixel shuffle, and one of the vanishing point."""

    outputs = ("lines", "vanishing")

    def __init__(self) -> None:
        super().__init__([PRIOR_LOGIT] * 4 + [0.0])

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        raw = self.layers(features)
        vanishing = raw[:, 4:].flatten(2).softmax(2).reshape_as(raw[:, 4:])
        return self.line_logits(raw).sigmoid(), vanishing

    @staticmethod
    def line_logits(raw: Tensor) -> Tensor:
        return functional.pixel_shuffle(raw[:, :4], 2)

    def loss(self, raw: Tensor, views: Sequence[AugmentedSample]) -> Tensor:
        lines = raw.new_tensor(np.stack([view.maps[:1] for view in views]))
        loss = LINE_WEIGHT * masked_cross_entropy(self.line_logits(raw), lines)

        rows, columns = raw.shape[2:]
        points = raw.new_tensor(np.array([view.vanishing / STRIDE for view in views]))
        known = ((points > 0) & (points < raw.new_tensor([columns, rows]))).all(1)
        across, down = map(_gaussians, points[known].T, (columns, rows))
        targets = (down[:, :, None] * across[:, None]).flatten(1)
        error = functional.cross_entropy(raw[known, 4].flatten(1), targets, reduction="sum")
        return loss + VANISHING_WEIGHT * error / max(int(known.sum()), len(views) // 4)


def _gaussians(means: Tensor, cells: int) -> Tensor:
    offsets = torch.arange(cells, device=means.device) + 0.5 - means[:, None]
    return (-(offsets / VANISHING_SIGMA).square() / 2).softmax(1)
