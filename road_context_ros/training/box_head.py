"""The detector's head, and its loss: quality focal and GIoU, with task-aligned assignment."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from road_context_ros.camera.boxes import Boxes, box_iou
from road_context_ros.camera.detector import (
    BODIES,
    FAMILIES,
    FAMILY_OF,
    SCORES,
    SIDE_SCALE,
    SIDES,
    STRIDE,
)
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.types import Array
from road_context_ros.training.augmentation import IGNORED, AugmentedSample
from road_context_ros.training.dense_heads import PRIOR_LOGIT, DenseHead

TOP_K = 8
MIN_RADIUS = 0.8
"""Cells this near to a box's centre are candidates for it, however small it is."""
GIOU_WEIGHT, BODY_WEIGHT = 2.0, 0.3


class BoxHead(DenseHead):
    """Anchor-free: each cell predicts scores, a body type, and its distances to four sides."""

    outputs = ("objects",)

    def __init__(self) -> None:
        super().__init__([PRIOR_LOGIT] * 4 + [2.0, 0.0, 0.0] + [0.8] * 4)
        self.labelled_families = np.ones(len(FAMILIES), np.float32)
        """0 for a family that the labels leave out, so that it is not unlearned."""

    def forward(self, features: Tensor) -> Tensor:
        objects: Tensor = self.layers(features)
        return objects

    def loss(self, raw: Tensor, views: Sequence[AugmentedSample]) -> Tensor:
        rows, columns = raw.shape[2:]
        cells = raw.flatten(2).transpose(1, 2)
        centres = np.mgrid[:rows, :columns][::-1].reshape(2, -1).T.astype(np.float32) + 0.5
        sides = SIDE_SCALE * torch.sinh(cells[..., SIDES].clamp(-6, 6))
        boxes = raw.new_tensor(np.tile(centres, 2)) + sides * raw.new_tensor([-1, -1, 1, 1])
        logits = cells[..., SCORES]
        scores = logits.sigmoid()

        targets, mask = np.zeros((2, *logits.shape), np.float32)
        assigned = [np.empty((0, 8), np.float32)]
        for index, view in enumerate(views):
            if view.boxes is not None:
                mask[index] = self.labelled_families
                predicted = boxes[index].numpy(force=True), scores[index].numpy(force=True)
                own = _assign(view.boxes, centres, *predicted, targets[index], mask[index])
                assigned.append(np.insert(own, 0, index, axis=1))
        positives = raw.new_tensor(np.vstack(assigned))
        where = positives[:, 0].long(), positives[:, 1].long()
        weights, true_boxes, kinds = positives[:, 2], positives[:, 3:7], positives[:, 7].long()

        # The quality focal loss: a score predicts its box's IoU.
        quality = raw.new_tensor(targets)
        errors = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
        loss = (errors * (scores - quality).square() * raw.new_tensor(mask)).sum()
        found = boxes[where]
        found = torch.cat([found[:, :2], torch.maximum(found[:, 2:], found[:, :2] + 0.01)], 1)
        loss += GIOU_WEIGHT * weights @ generalized_box_iou_loss(found, true_boxes)
        body = torch.where(kinds <= ObjectClass.BUS, kinds - ObjectClass.CAR, -100)
        body_loss = functional.cross_entropy(cells[where][:, BODIES], body, reduction="none")
        return (loss + BODY_WEIGHT * weights @ body_loss) / weights.sum().clamp(min=len(views))


def _assign(
    labelled: Boxes, centres: Array, boxes: Array, scores: Array, targets: Array, mask: Array
) -> Array:
    """Task-aligned assignment, as in TOOD: a box gets the cells that best predict it already.

    Fills in `targets` and `mask`. Gives a row for each positive: its cell, weight, box and class.
    """
    true_boxes = (labelled.xyxy / STRIDE).astype(np.float32)
    middles = (true_boxes[:, :2] + true_boxes[:, 2:]) / 2
    radius = np.maximum((true_boxes[:, 2:] - true_boxes[:, :2]) / 2, MIN_RADIUS)
    candidates: list[tuple[float, int, float, tuple[int, int]]] = []
    for index, family in enumerate(FAMILY_OF[labelled.classes]):
        across, down = (np.abs(centres - middles[index]) / radius[index]).T
        inside = np.flatnonzero((across < 1) & (down < 1))
        if labelled.scores[index] <= IGNORED:
            mask[inside, family] = 0
        elif len(inside):
            iou = box_iou(true_boxes[index : index + 1], boxes[inside])[0].clip(0, 1)
            centre_prior = np.exp(-(across[inside] ** 2 + down[inside] ** 2))
            alignment = np.sqrt(scores[inside, family]) * (iou + 0.05) ** 4 * centre_prior
            best = np.argsort(-alignment)[:TOP_K]
            quality = np.sqrt(alignment[best] / alignment.max().clip(1e-20)) * iou.max().clip(0.2)
            candidates += zip(
                iou[best], inside[best], quality, [(index, family)] * len(best), strict=True
            )
    # A cell that several boxes want goes to the one with the highest IoU.
    owners = {cell: (target, *box) for _, cell, target, box in sorted(candidates)}
    for cell, (target, _, family) in owners.items():
        targets[cell, family], mask[cell, family] = target, 1
    kinds = labelled.classes
    rows = [[cell, t, *true_boxes[box], kinds[box]] for cell, (t, box, _) in owners.items()]
    return np.array(rows, np.float32).reshape(-1, 7)
