"""The detector's head, and what it learns from an image's boxes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from road_context_ros.camera.boxes import box_iou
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
from road_context_ros.training.augmentation import DOUBTFUL, AugmentedSample
from road_context_ros.training.dense_heads import RARE, DenseHead

CELLS_A_BOX = 8
MIN_REACH = 0.8
"""Cells this near to a box's centre may answer for it, however small it is."""
SIDE_WEIGHT, BODY_WEIGHT = 2.0, 0.3


class BoxHead(DenseHead):
    outputs = ("objects",)

    def __init__(self) -> None:
        super().__init__([RARE] * 4 + [2.0, 0.0, 0.0] + [0.8] * 4)
        self.taught = np.ones(len(FAMILIES), np.float32)
        """0 for a family that the labels leave out, so that it is not unlearned."""

    def forward(self, features: Tensor) -> Tensor:
        objects: Tensor = self.layers(features)
        return objects

    def loss(self, raw: Tensor, views: Sequence[AugmentedSample]) -> Tensor:
        rows, columns = raw.shape[2:]
        cells = raw.flatten(2).transpose(1, 2)
        centres = np.mgrid[:rows, :columns][::-1].reshape(2, -1).T.astype(np.float32) + 0.5
        sides = SIDE_SCALE * torch.sinh(cells[..., SIDES].clamp(-6, 6))
        boxes = torch.from_numpy(np.tile(centres, 2)) + sides * torch.tensor([-1, -1, 1, 1])
        logits = cells[..., SCORES]
        scores = logits.sigmoid()

        wanted = np.zeros(logits.shape, np.float32)
        counted = np.zeros_like(wanted)
        answering = [np.empty((0, 8), np.float32)]
        for index, view in enumerate(views):
            if view.boxes is not None:
                counted[index] = self.taught
                guesses = boxes[index].detach().numpy(), scores[index].detach().numpy()
                chosen = _assign(view.boxes, centres, *guesses, wanted[index], counted[index])
                answering.append(np.insert(chosen, 0, index, axis=1))
        answers = torch.from_numpy(np.vstack(answering)).float()
        where = answers[:, 0].long(), answers[:, 1].long()
        weights, truth, kinds = answers[:, 2], answers[:, 3:7], answers[:, 7].long()

        # The quality focal loss: a score is to say how well its box fits.
        target = torch.from_numpy(wanted)
        focus = (scores - target).square() * torch.from_numpy(counted)
        loss = (
            functional.binary_cross_entropy_with_logits(logits, target, reduction="none") * focus
        ).sum()
        found = boxes[where]
        found = torch.cat([found[:, :2], torch.maximum(found[:, 2:], found[:, :2] + 0.01)], 1)
        loss += SIDE_WEIGHT * weights @ generalized_box_iou_loss(found, truth)
        body = torch.where(kinds <= ObjectClass.BUS, kinds - ObjectClass.CAR, -100)
        wrong_body = functional.cross_entropy(cells[where][:, BODIES], body, reduction="none")
        return (loss + BODY_WEIGHT * weights @ wrong_body) / weights.sum().clamp(min=len(views))


def _assign(
    labelled: Array, centres: Array, boxes: Array, scores: Array, wanted: Array, counted: Array
) -> Array:
    """Give each box the cells that already answer best for it, and fill in the scores' targets.

    Gives a row for each such cell: its index, its weight, the box and the class.
    """
    truth = (labelled[:, :4] / STRIDE).astype(np.float32)
    middles = (truth[:, :2] + truth[:, 2:]) / 2
    reach = np.maximum((truth[:, 2:] - truth[:, :2]) / 2, MIN_REACH)
    claims: list[tuple[float, int, float, tuple[int, int]]] = []
    for index, family in enumerate(FAMILY_OF[labelled[:, 5].astype(int)]):
        across, down = (
            np.abs(centres.T - middles[index, :, np.newaxis]) / reach[index, :, np.newaxis]
        )
        inside = np.flatnonzero((across < 1) & (down < 1))
        if labelled[index, 4] <= DOUBTFUL:
            counted[inside, family] = 0
        elif len(inside):
            fits = box_iou(truth[index : index + 1], boxes[inside])[0].clip(0, 1)
            central = np.exp(-(across[inside] ** 2 + down[inside] ** 2))
            merits = np.sqrt(scores[inside, family]) * (fits + 0.05) ** 4 * central
            best = np.argsort(-merits)[:CELLS_A_BOX]
            targets = np.sqrt(merits[best] / merits.max().clip(1e-20)) * fits.max().clip(0.2)
            claims += zip(
                fits[best], inside[best], targets, [(index, family)] * len(best), strict=True
            )
    # Where boxes want the same cell, the one that it fits better keeps it.
    owners = {cell: (target, *box) for _, cell, target, box in sorted(claims)}
    for cell, (target, _, family) in owners.items():
        wanted[cell, family], counted[cell, family] = target, 1
    rows = [[cell, t, *truth[box], labelled[box, 5]] for cell, (t, box, _) in owners.items()]
    return np.array(rows, np.float32).reshape(-1, 7)
