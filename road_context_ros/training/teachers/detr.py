"""DETR, the teacher that boxes road users for the backbone, and drivers for the body detector."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torchvision.ops import box_convert

from road_context_ros.camera.boxes import Boxes, box_iou
from road_context_ros.camera.detector import FAMILIES, FOUR_WHEELED
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array, Size
from road_context_ros.inference.backbone import fitted_size
from road_context_ros.training.augmentation import IGNORED
from road_context_ros.training.devices import CPU
from road_context_ros.training.export import FromImage
from road_context_ros.training.teachers.cache import cached

NAME = "facebook/detr-resnet-50"
PIXELS = 1088 * 608
COCO_IDS = [3, 8, 6, 2, 4, 1, 10]
"""Car, truck, bus, bicycle, motorcycle, person and traffic light."""
PERSON = 5
FAMILY_STARTS = [0, 3, 5, 6]
# DETR is overconfident: below these scores, for each family, most of its boxes are wrong.
MIN_TRUSTED_SCORES = np.array([0.92, 0.85, 0.9, 0.8])
MIN_SCORE = 0.3
NMS_IOU = 0.65


class DetrTeacher:
    """The model is fetched when first needed."""

    def __init__(self, device: torch.device = CPU) -> None:
        self._device = device

    @cached_property
    def _model(self) -> Any:
        from transformers import DetrForObjectDetection

        return DetrForObjectDetection.from_pretrained(NAME).to(self._device).eval()

    def road_users(self, image: CameraImage) -> Boxes:
        queries = cached(NAME, image.resized(fitted_size(image.size, PIXELS)), self._detect)
        return _road_users(queries, image.size)

    def largest_person(self, image: Array) -> Array:
        """A box with corners from 0 to 1."""
        corners, probabilities = np.hsplit(cached(NAME, image, self._detect), [4])
        areas = (corners[:, 2:] - corners[:, :2]).prod(axis=1)
        return np.asarray(corners[(probabilities[:, PERSON] * areas).argmax()])

    @torch.no_grad()
    def _detect(self, image: Array) -> Array:
        """For each query, its corners from 0 to 1, and its probability for each of COCO_IDS."""
        output = self._model(FromImage()(torch.from_numpy(image)[np.newaxis]).to(self._device))
        corners = box_convert(output.pred_boxes[0], "cxcywh", "xyxy")
        return torch.hstack([corners, output.logits[0].softmax(1)[:, COCO_IDS]]).cpu().numpy()


def _road_users(queries: Array, size: Size) -> Boxes:
    corners, probabilities = queries[:, :4].clip(0, 1) * (size * 2), queries[:, 4:]
    families = np.add.reduceat(probabilities, FAMILY_STARTS, axis=1)
    family, scores = families.argmax(axis=1), families.max(axis=1)
    bodies = np.take(FOUR_WHEELED, probabilities[:, :3].argmax(axis=1))
    kinds = np.where(family == 0, bodies, np.take(FAMILIES, family))
    width, height = (corners[:, 2:] - corners[:, :2]).T
    own_bonnet = (
        (width > 0.55 * size[0]) & (corners[:, 3] > 0.95 * size[1]) & (width > 2.2 * height)
    )
    suppressed = (
        (box_iou(corners, corners) > NMS_IOU)
        & (family == family[:, np.newaxis])
        & (scores > scores[:, np.newaxis])
    ).any(axis=1)
    # A score of 1 is kept for boxes that no teacher made.
    trusted = np.where(scores > MIN_TRUSTED_SCORES[family], scores.clip(max=0.99), IGNORED)
    return Boxes(corners, trusted, kinds)[(scores > MIN_SCORE) & ~own_bonnet & ~suppressed]
