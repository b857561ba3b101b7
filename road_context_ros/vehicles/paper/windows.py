"""Sliding the classifier over the road at several scales, and merging its hits."""

import math

import numpy as np

from road_context_ros.camera.boxes import Boxes, box_iou
from road_context_ros.camera.detector import MAX_BOXES, MIN_SCORE, Detector
from road_context_ros.core.errors import error_context
from road_context_ros.core.image import CameraImage, resize
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.vehicles.paper.features import CELL, FEATURES, PATCH

LABELS = [ObjectClass.CAR.text]
"""Patches do not tell one vehicle from another."""
WIDTHS = np.geomspace(0.05, 0.3, 7)
"""Of the windows, as shares of the image's width. The first is a patch at 1280x720."""
SHAPE = 0.8
"""A window's height over its width."""
HORIZONS = (0.4, 0.6)
"""The rows that roofs are looked for between, as shares of the image's height."""
MAX_HITS = 400
SAME_VEHICLE = 0.5
"""The overlap at which one hit supports another."""
APART = 0.3
"""The share of the smaller that two vehicles' boxes may have in common."""
HALF_SURE = 25.0
"""The sum of logits that gives a box a score of one half."""


class WindowDetector(Detector):
    """The network takes a grid of `features`, and gives the `logits` of a window at each cell."""

    def __init__(self, model: ModelFolder, runtime: Runtime) -> None:
        self._features = FEATURES[model.card.method]
        self._network = runtime.open(model, HEAD)
        with error_context(f"{model.folder}: its network is not {model.card.method}'s", Exception):
            self.logits(np.zeros((PATCH, PATCH, 3), np.uint8)).item()

    def logits(self, bgr: Array) -> Array:
        """Windows overlap, so the features are worked out once for them all."""
        features = self._features(bgr)[np.newaxis]
        return np.asarray(self._network.run({"features": features})["logits"][0, 0])

    def detect(self, image: CameraImage, min_score: float = MIN_SCORE) -> Boxes:
        hits = np.vstack([self._slide(image.bgr, share) for share in WIDTHS])
        boxes = merge_hits(hits)
        boxes = boxes[boxes[:, 4] >= min_score][:MAX_BOXES]
        return Boxes(boxes[:, :4], boxes[:, 4], np.full(len(boxes), ObjectClass.CAR))

    def _slide(self, bgr: Array, share: float) -> Array:
        """Nx5: each window of one size that is taken for a vehicle, and its logit."""
        height, width = bgr.shape[:2]
        tall = SHAPE * share * width
        top = max(math.floor(HORIZONS[0] * height - tall / 3), 0)
        band = bgr[top : math.ceil(HORIZONS[1] * height + tall)]
        # A narrow, upright image is not enlarged without end.
        band = band[:width]
        size = (round(PATCH / share), round(len(band) * PATCH / tall))
        if size[1] < PATCH:
            return np.empty((0, 5))
        logits = self.logits(resize(band, size))
        rows, columns = np.nonzero(logits > 0)
        corners = CELL * np.column_stack([columns, rows])
        scale = (width / size[0], len(band) / size[1])
        boxes = np.hstack([corners, corners + PATCH]) * (scale * 2) + (0, top, 0, top)
        return np.column_stack([boxes, logits[rows, columns]])


def merge_hits(hits: Array) -> Array:
    """A vehicle draws a crowd of hits, and a mistake few. Each crowd becomes its mean box."""
    hits = hits[np.argsort(-hits[:, 4])[:MAX_HITS]]
    votes = (box_iou(hits, hits) > SAME_VEHICLE) * hits[:, 4]
    support = votes.sum(axis=1)
    boxes = votes @ hits[:, :4] / support[:, np.newaxis]
    scores = support / (support + HALF_SURE)
    # A door or a wheel draws hits too, so a box gives way to a better one that it is part of.
    fits, areas = box_iou(boxes, boxes), (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    shared = fits / (1 + fits) * np.add.outer(areas, areas)
    apart = shared < APART * np.minimum.outer(areas, areas)
    kept: list[int] = []
    for box in np.argsort(-scores):
        if apart[box, kept].all():
            kept.append(box)
    return np.column_stack([boxes, scores])[kept]
