"""A camera over a flat road. Metres are in the base frame: x forward, y left, z up."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.core.types import Array

FARTHEST = 250.0
"""Metres. Beyond, a pixel's error is more than the distance."""
NEAREST = 0.05
MAX_YAW_ALONG_ROAD = 0.81
"""Radians. A camera turned further from the road's direction looks sideways."""
# Columns: the optical frame's right, down and forward, for a level camera that looks ahead.
OPTICAL_AXES = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])


@dataclass(frozen=True)
class Camera:
    """Angles are REP 103's, in radians: pitch is down, yaw is left, roll is clockwise."""

    intrinsics: Intrinsics
    height: float
    pitch: float = 0.0
    yaw: float = 0.0
    roll: float = 0.0
    x: float = 0.0
    y: float = 0.0
    approximate: bool = False

    @property
    def faces_ahead(self) -> bool:
        return math.cos(self.yaw) > math.cos(MAX_YAW_ALONG_ROAD)

    @property
    def faces_back(self) -> bool:
        return -math.cos(self.yaw) > math.cos(MAX_YAW_ALONG_ROAD)

    def to_road(self, pixels: Array) -> Array:
        """Where Nx2 pixels are on the road, as x and y. NaN at the horizon and above."""
        rays = self.directions(pixels)
        fall = -rays[:, 2:]
        fall = np.where(fall * FARTHEST > self.height, fall, np.nan)
        return np.asarray(rays[:, :2] * (self.height / fall) + (self.x, self.y))

    def to_pixels(self, points: Array) -> Array:
        """Where Nx2 points on the road, or Nx3 points, are seen. NaN behind the camera."""
        relative = np.zeros((len(points), 3)) - (self.x, self.y, self.height)
        relative[:, : points.shape[1]] += points
        optical = relative @ self._axes
        depth = np.where(optical[:, 2:] > NEAREST, optical[:, 2:], np.nan)
        return self.intrinsics.pixels(optical[:, :2] / depth)

    def directions(self, pixels: Array) -> Array:
        """Nx3 rays in the base frame, each one metre deep along the optical axis."""
        return np.asarray(self.intrinsics.rays(pixels) @ self._axes[:, :2].T + self._axes[:, 2])

    @cached_property
    def _axes(self) -> Array:
        (cr, sr), (cp, sp), (cy, sy) = (
            (math.cos(angle), math.sin(angle)) for angle in (self.roll, self.pitch, self.yaw)
        )
        rolled = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
        pitched = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
        yawed = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
        return np.asarray(yawed @ pitched @ rolled @ OPTICAL_AXES)


def angles_towards(
    intrinsics: Intrinsics, vanishing: Array, roll: float = 0.0
) -> tuple[float, float]:
    """The pitch and yaw of a camera that sees the road's direction at the pixel `vanishing`."""
    right, down = intrinsics.rays(vanishing[np.newaxis])[0]
    cos, sin = math.cos(roll), math.sin(roll)
    right, down = right * cos - down * sin, right * sin + down * cos
    return math.atan(-down), math.atan2(right, math.hypot(1, down))
