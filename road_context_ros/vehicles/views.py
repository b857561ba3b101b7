"""Boxes as angles, in the camera's ground frame: level, and turned the way that the lens looks."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from road_context_ros.camera.projection import Camera
from road_context_ros.core.types import Array

BORDER = 0.01
"""A box this near to the image's edge, as a share of the image, is cut by it."""


def rotation(angle: float) -> Array:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


class Views(NamedTuple):
    """A row for each box, in metres at one metre ahead."""

    left: Array
    right: Array
    height: Array
    drop: Array
    """How far its foot is below the lens."""
    cut_left: Array
    cut_right: Array
    cut_height: Array
    pixel: float
    """The least error of an edge."""

    @classmethod
    def of(cls, boxes: Array, camera: Camera) -> "Views":
        left, top, right, bottom = boxes.T
        column, row = (left + right) / 2, (top + bottom) / 2
        pixels = np.array([[column, column, left, right], [bottom, top, row, row]])
        rays = replace(camera, yaw=0.0).directions(pixels.reshape(2, -1).T)
        # To one metre ahead, which for a pitched camera is not one metre along its axis.
        foot, head, one, other = (rays / rays[:, :1].clip(0.1)).reshape(4, -1, 3)
        shares = boxes / (camera.intrinsics.size * 2)
        cut = np.hstack([shares[:, :2] < BORDER, shares[:, 2:] > 1 - BORDER]).T
        return cls(
            left=np.maximum(one[:, 1], other[:, 1] + 1e-6),
            right=other[:, 1],
            height=(head - foot)[:, 2].clip(1e-4),
            drop=-foot[:, 2],
            cut_left=cut[0],
            cut_right=cut[2],
            cut_height=cut[1] | cut[3],
            pixel=max(camera.intrinsics.size) / 1000 / camera.intrinsics.focal[1],
        )

    @property
    def bearing(self) -> Array:
        return np.asarray((self.left + self.right) / 2)
