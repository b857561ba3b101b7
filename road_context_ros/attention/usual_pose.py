"""Where the road is: the mode of the directions in which the driver's face points."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from road_context_ros.camera.face_views import is_near
from road_context_ros.core.types import Array

SAMPLE_PERIOD = 0.2
BANDWIDTH = math.radians(15)
SAME_POSE = math.radians(20)
DRIFT_TIME = 20.0
"""The time constant, in seconds, with which the usual pose follows a mode that is near it."""
MAX_SUPPORT = 60.0
PATIENCE_UP, PATIENCE_ASIDE, PATIENCE_DOWN = 1, 4, 10
"""With the camera unmoved, another pose takes over only by lasting this many times as long as the
usual one has, up to MAX_SUPPORT. Phones are low, and a road is never far above a wrong guess."""
LONG_ABSENCE = 5.0
MIN_VIEW_CORRELATION = 0.5


def direction(yaw: float, pitch: float) -> Array:
    """A unit vector: x to the camera, y to the picture's right, z up."""
    level = math.cos(pitch)
    return np.array([level * math.cos(yaw), level * math.sin(yaw), -math.sin(pitch)])


def angles(vector: Array) -> tuple[float, float]:
    x, y, z = vector.tolist()
    return math.atan2(y, x), math.atan2(-z, math.hypot(x, y))


def angle_between(first: Array, second: Array) -> float:
    return float(np.arccos(np.clip(first @ second, -1, 1)))


def _unit(vector: Array) -> Array:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9))


class Seating(NamedTuple):
    """What tells that the camera has moved: the face's box, and a tiny thumbnail of the cabin."""

    face: Array
    thumbnail: Array

    def resembles(self, other: "Seating") -> bool:
        first, second = (_unit(t.ravel() - t.mean()) for t in (self.thumbnail, other.thumbnail))
        same_view = first @ second > MIN_VIEW_CORRELATION
        return bool(same_view) and is_near(self.face, other.face, reach=0.9, ratio=1.35)


class UsualPose:
    """`direction` is NaN until it is learned. Times are in seconds."""

    def __init__(self, learning_time: float) -> None:
        self._needed = round(learning_time / SAMPLE_PERIOD)
        self._recent: deque[Array] = deque(maxlen=2 * self._needed)
        self._unsampled = self._absent = self._support = self._rival_time = 0.0
        self._stopped_meanwhile = self._in_doubt = False
        self._seating: Seating | None = None
        self.direction: Array = np.full(3, np.nan)

    def miss(self, duration: float, *, moving: bool) -> None:
        """No face was seen."""
        self._absent += duration
        self._stopped_meanwhile |= not moving

    def see(self, duration: float, pointing: Array, seating: Seating, *, learn: bool) -> None:
        """`learn` is false where the pose says nothing of the road."""
        if self._absent >= LONG_ABSENCE:
            self._return(seating)
        self._absent, self._stopped_meanwhile = 0.0, False
        self._unsampled += duration if learn else 0
        while self._unsampled >= SAMPLE_PERIOD:
            self._unsampled -= SAMPLE_PERIOD
            self._learn(pointing, seating)

    def _return(self, seating: Seating) -> None:
        """It may be another driver. If all else is as before, the old pose holds meanwhile."""
        self._recent.clear()
        self._in_doubt = True
        if self._stopped_meanwhile or not (self._seating and seating.resembles(self._seating)):
            self.direction, self._seating = np.full(3, np.nan), None

    def _learn(self, pointing: Array, seating: Seating) -> None:
        self._recent.append(pointing)
        recent = np.array(self._recent)
        neighbours = recent @ recent.T > math.cos(BANDWIDTH)
        densest = neighbours[neighbours.sum(axis=1).argmax()]
        mode, steady = _unit(recent[densest].sum(axis=0)), densest.sum() >= self._needed
        if angle_between(pointing, self.direction) < BANDWIDTH:
            self._seating = seating
        if not steady:
            return
        if angle_between(mode, self.direction) < SAME_POSE and not self._in_doubt:
            share = SAMPLE_PERIOD / DRIFT_TIME
            self.direction = _unit(self.direction + share * (mode - self.direction))
            self._support = min(self._support + SAMPLE_PERIOD * densest[-1], MAX_SUPPORT)
            self._rival_time = 0.0
            return
        self._rival_time += SAMPLE_PERIOD
        if densest[-1] and self._rival_time >= self._patience(mode, seating):
            self.direction, self._seating, self._in_doubt = mode, seating, False
            self._support, self._rival_time = self._needed * SAMPLE_PERIOD, 0.0

    def _patience(self, mode: Array, seating: Seating) -> float:
        if self._seating is None or not seating.resembles(self._seating):
            return 0.0
        lower = angles(mode)[1] - angles(self.direction)[1]
        if lower > BANDWIDTH:
            return PATIENCE_DOWN * self._support
        if self._in_doubt:
            return 0.0
        return (PATIENCE_UP if lower < -BANDWIDTH else PATIENCE_ASIDE) * self._support
