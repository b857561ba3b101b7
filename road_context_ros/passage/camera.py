"""The shield and correlation signals, from a region of a fixed camera's image."""

from collections import deque
from math import exp

import cv2
import numpy as np

from road_context_ros.core.image import CameraImage, resize
from road_context_ros.core.signal_frames import LONGEST_STAND
from road_context_ros.core.stamps import SECOND, Stamp, seconds
from road_context_ros.core.types import Array

PATCH = (24, 24)
CONTRAST = 0.22
"""The change of log brightness at which a pixel no longer shows the empty lane."""
HIDDEN_SHARE = 0.25
MIN_CORRELATION = 0.8
FLAT_VARIANCE = 0.004
"""Keeps the correlation of two plain patches near 1, whatever their noise."""
COMPARE_AFTER = SECOND // 14
LIGHT_SECONDS = 2.0


class CameraSensors:
    """Shield: the empty lane is hidden. Correlation: the region is unlike a moment ago."""

    def __init__(self, region: tuple[float, float, float, float]) -> None:
        self._region = region
        self._recent: deque[tuple[Stamp, Array]] = deque(maxlen=64)
        self._empty: Array | None = None
        self._scene: Array | None = None
        self._seen_empty = self._still_since = 0

    def read(self, stamp: Stamp, image: CameraImage) -> tuple[bool, bool]:
        patch = self._patch(image.bgr)
        if self._empty is None:
            self._empty, self._still_since = patch, stamp
            self._recent.append((stamp, patch))
        elapsed = stamp - self._recent[-1][0]
        while len(self._recent) > 1 and stamp - self._recent[1][0] >= COMPARE_AFTER:
            self._recent.popleft()
        changing = _correlation(patch, self._recent[0][1]) < MIN_CORRELATION
        self._recent.append((stamp, patch))

        hidden = bool((np.abs(patch - self._empty).max(axis=2) > CONTRAST).mean() > HIDDEN_SHARE)
        if changing or not hidden:
            self._still_since = stamp
        if not (hidden or changing):
            self._seen_empty += elapsed
            self._empty = patch + (self._empty - patch) * exp(-seconds(elapsed) / LIGHT_SECONDS)
        # A first image that did not last had a vehicle in it.
        elif stamp - self._still_since > (LONGEST_STAND if self._seen_empty > SECOND else SECOND):
            self._empty = patch
        return hidden, changing

    def _patch(self, bgr: Array) -> Array:
        """The region's log brightness, less the change of exposure that the whole scene shows."""
        height, width = bgr.shape[:2]
        left, top, right, bottom = (np.array(self._region) * (width, height, width, height)).astype(
            int
        )
        scene = _brightness(bgr)
        if self._scene is None:
            self._scene = scene
        exposure = float(np.median(scene - self._scene))
        self._scene = self._scene + 0.02 * (scene - exposure - self._scene)
        return _brightness(bgr[top : max(bottom, top + 1), left : max(right, left + 1)]) - exposure


def _brightness(bgr: Array) -> Array:
    small = cv2.blur(resize(bgr, PATCH), (3, 3))
    return np.log(small.astype(np.float32) + 16)


def _correlation(first: Array, second: Array) -> float:
    first, second = first - first.mean(axis=(0, 1)), second - second.mean(axis=(0, 1))
    shared, total = 2 * (first * second).mean(), (first**2 + second**2).mean()
    return float((shared + FLAT_VARIANCE) / (total + FLAT_VARIANCE))
