"""The square views of a face that the networks take, in training and at run time alike."""

from typing import NamedTuple

import cv2
import numpy as np

from road_context_ros.core.types import Array

STRIDE = 16
"""Pixels between the cells of the scene network's maps."""
FEATURES = 96
MIN_FACE_PIXELS = 14


class FaceCrop(NamedTuple):
    """A square round a point of a face, scaled to the face."""

    pixels: int
    span: float
    """Its side, in face sizes."""
    drop: float = 0.0
    """How far its centre is below the point of interest, in face sizes."""

    def matrix(self, centre: Array, face_size: float, degrees: float = 0.0) -> Array:
        """The affine map from the image to this view, turned anticlockwise by `degrees`."""
        x, y = float(centre[0]), float(centre[1]) + self.drop * face_size
        matrix = cv2.getRotationMatrix2D((x, y), degrees, self.pixels / (self.span * face_size))
        matrix[:, 2] += self.pixels / 2 - np.array([x, y])
        return matrix

    def cut(self, gray: Array, centres: Array | list[Array], face_size: float) -> Array:
        """A network's input, with one view for each centre."""
        views = [warp(gray, self.matrix(centre, face_size), self.pixels) for centre in centres]
        return np.array(views, np.float32)[:, None]


FACE = FaceCrop(80, 1.3)
EYE = FaceCrop(48, 0.3)
SCENE = FaceCrop(96, 2.6, drop=0.35)


def box_centre(box: Array) -> Array:
    return np.asarray((box[..., :2] + box[..., 2:]) / 2)


def box_size(box: Array) -> float:
    """The longer side, which unlike the width stays the same as a head turns."""
    return float(max(box[2] - box[0], box[3] - box[1]))


def is_near(box: Array, other: Array, *, reach: float = 0.5, ratio: float = 1.5) -> bool:
    """Whether the centres are within `reach` face sizes, and the sizes within `ratio`."""
    smaller, larger = sorted([box_size(box), box_size(other)])
    distance = float(np.hypot(*(box_centre(box) - box_centre(other))))
    return distance < reach * larger and larger < ratio * smaller


def transform(matrix: Array, points: Array) -> Array:
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])


def warp(gray: Array, matrix: Array, pixels: int) -> Array:
    """Cut out a view. Halving first avoids aliasing. Beyond the image it is black."""
    while np.hypot(*matrix[0, :2]) < 0.6 and min(gray.shape) > 1:
        height, width = gray.shape[0] // 2, gray.shape[1] // 2
        even = gray[: 2 * height, : 2 * width]
        gray = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
        matrix = matrix @ np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])
    return cv2.warpAffine(gray, matrix, (pixels, pixels))
