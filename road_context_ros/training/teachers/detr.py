"""DETR, the large model that draws boxes for our small one."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import DetrForObjectDetection

from road_context_ros.camera.boxes import box_iou
from road_context_ros.camera.detector import FAMILIES, FOUR_WHEELED
from road_context_ros.core.atomic import staged
from road_context_ros.core.types import Array, Size
from road_context_ros.inference.backbone import fitted_size
from road_context_ros.io.image_files import read_image
from road_context_ros.training.augmentation import DOUBTFUL
from road_context_ros.training.export import FromImage
from road_context_ros.training.teachers.siglip import CACHES

NAME = "facebook/detr-resnet-50"
PIXELS = 1088 * 608
COCO_IDS = [3, 8, 6, 2, 4, 1, 10]
"""Car, truck, bus, bicycle, motorcycle, person and traffic light."""
FAMILY_STARTS = [0, 3, 5, 6]
# DETR is overconfident: below these scores, for each family, most of its boxes are wrong.
SURE = np.array([0.92, 0.85, 0.9, 0.8])
POSSIBLE = 0.3
SAME_OBJECT = 0.65


class DetrTeacher:
    @cached_property
    def _model(self) -> Any:
        return DetrForObjectDetection.from_pretrained(NAME).eval()

    def boxes(self, file: Path, size: Size) -> Array:
        """Nx6 as a detector gives them. Each answer is kept on disk, as it takes a second."""
        kept = CACHES / NAME / f"{hashlib.sha256(file.read_bytes()).hexdigest()}.npy"
        if not kept.exists():
            shown = read_image(file).resized(fitted_size(size, PIXELS))
            with torch.inference_mode(), staged(kept, overwrite=True) as draft:
                answer = self._model(FromImage()(torch.from_numpy(shown)[np.newaxis]))
                centres, extents = answer.pred_boxes[0].split(2, dim=1)
                corners = torch.hstack([centres - extents / 2, centres + extents / 2])
                shares = answer.logits[0].softmax(1)[:, COCO_IDS]
                np.save(draft, np.hstack([corners.numpy() * (size * 2), shares.numpy()]))
        return _sifted(np.load(kept), size)


def _sifted(answers: Array, size: Size) -> Array:
    corners, shares = answers[:, :4].clip(0, size * 2), answers[:, 4:]
    families = np.add.reduceat(shares, FAMILY_STARTS, axis=1)
    family, scores = families.argmax(axis=1), families.max(axis=1).clip(max=0.99)
    bodies = np.take(FOUR_WHEELED, shares[:, :3].argmax(axis=1))
    kinds = np.where(family == 0, bodies, np.take(FAMILIES, family))
    width, height = (corners[:, 2:] - corners[:, :2]).T
    own_bonnet = (
        (width > 0.55 * size[0]) & (corners[:, 3] > 0.95 * size[1]) & (width > 2.2 * height)
    )
    better_twin = (
        (box_iou(corners, corners) > SAME_OBJECT)
        & (family == family[:, np.newaxis])
        & (families.max(axis=1) > families.max(axis=1)[:, np.newaxis])
    )
    found = np.column_stack([corners, np.where(scores > SURE[family], scores, DOUBTFUL), kinds])
    return found.compress((scores > POSSIBLE) & ~own_bonnet & ~better_twin.any(axis=1), axis=0)
