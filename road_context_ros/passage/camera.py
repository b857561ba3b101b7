"""The shield and correlation signals, from a region of a fixed camera's image."""

from collections import deque
from math import exp
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from road_context_ros.camera.quality import image_fault, scene_thumbnail
from road_context_ros.core.image import CameraImage, resize
from road_context_ros.core.signal_frames import LONGEST_STAND
from road_context_ros.core.stamps import SECOND, Stamp, seconds
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array

Region: TypeAlias = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the image."""

PATCH = (24, 24)
CONTRAST = 0.22
"""The change of log brightness at which a pixel no longer shows the empty lane."""
NOISE_FLOOR = 16
"""Grey levels that are added before the logarithm, so that noise in shadows is no contrast."""
SATURATED = 250
HIDDEN_SHARE = 0.25
MIN_CORRELATION = 0.8
FLAT_VARIANCE = 0.004
"""Keeps the correlation of two plain patches near 1, whatever their noise."""
COMPARE_AFTER = SECOND // 14
LIGHT_SECONDS = 2.0
EXPOSURE_SECONDS = 10.0
MAX_SWING = 1.3
MIN_VEHICLE = SECOND // 3
MIN_TIMEOUT = 2.0
"""Seconds without a frame before the camera has stopped, or 2.5 periods if that is longer."""
MIN_SHARP = SECOND // 2
"""How long the empty lane must have looked sharp, before a smeared or noisy one is a fault."""
FROZEN_AFTER = SECOND
NOISELESS_FROZEN_AFTER = 60 * SECOND
"""A simulator, or a codec on a still scene, repeats frames while nothing is wrong."""
RELEARN_AFTER = 60 * SECOND
"""After a fault this long, the light may have changed too much for the old empty lane."""


class CameraReading(NamedTuple):
    status: Status
    hidden: bool = False
    changing: bool = False


class CameraSensors:
    """Shield, by background subtraction. Correlation, with the region a moment ago."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.timeout = MIN_TIMEOUT
        self._stamp: Stamp | None = None
        self._thumbnail: Array = np.empty(0)
        self._thumbnail_since = 0
        self._was_empty = False
        self._repeats = 1.0
        """The running share of an empty lane's frames that were the same as the one before."""
        self._last_usable = self._seen_sharp = 0
        self._plain = False
        """A vehicle has shown in a view that may never look sharp, as of bare concrete."""
        self._empty: Array | None = None
        self._former_empty: Array | None = None
        """From before a long fault, in case a vehicle was standing there when it ended."""
        self._forget()

    def move_to(self, region: Region) -> None:
        """Take the new region's empty lane from the last image in which the old one was empty."""
        if region != self.region:
            self.region, self._former_empty = region, None
            if self._last_empty:
                image, gain = self._last_empty
                self._empty = self._patch(image) / gain
                self._recent.clear()

    def read(self, stamp: Stamp, image: CameraImage) -> CameraReading:
        status = image_fault(image)
        elapsed = 0 if self._stamp is None else stamp - self._stamp
        self._stamp = stamp
        self.timeout = min(max(MIN_TIMEOUT, 2.5 * seconds(elapsed)), 60)
        frozen = self._is_frozen(stamp, image)
        # With nothing sharp to compare it with, a smeared view may be only a plain one.
        in_doubt = status in (Status.NOISY, Status.SMEARED) and self._seen_sharp < MIN_SHARP
        if frozen or (status and not in_doubt):
            return CameraReading(status or Status.FROZEN)
        scene = _small(image.reduced.pixels)
        uncovered = not (status or self._seen_sharp or self._plain) and self._is_other_scene(scene)
        if uncovered or stamp - self._last_usable > RELEARN_AFTER:
            self._former_empty = None if uncovered else self._empty
            self._forget()
        self._last_usable = stamp
        hidden, changing = self._compare(stamp, elapsed, image, self._gain(scene, elapsed))
        self._was_empty = not (hidden or changing)
        if self._was_empty and not status:
            self._seen_sharp += elapsed
        self._plain |= hidden and self._seen_sharp < MIN_SHARP
        return CameraReading(Status.OK if self._plain else status, hidden, changing)

    def _forget(self) -> None:
        self._recent: deque[tuple[Stamp, Array]] = deque(maxlen=64)
        self._empty = None
        self._scene: Array | None = None
        self._last_empty: tuple[CameraImage, float] | None = None
        self._seen_empty = self._still_since = 0
        self._confirmed = False
        """A vehicle has passed, and the region has then looked like `_empty` again."""
        self._rival: Array | None = None
        self._hidden_for = self._rival_hidden_for = 0
        self._usual_gain, self._steady = 1.0, True

    def _is_frozen(self, stamp: Stamp, image: CameraImage) -> bool:
        thumbnail = scene_thumbnail(image)
        if np.array_equal(thumbnail, self._thumbnail):
            patience = FROZEN_AFTER if self._repeats < 0.5 else NOISELESS_FROZEN_AFTER
            return stamp - self._thumbnail_since >= patience
        if self._was_empty:
            # Noise changes pixels all over the image, and a vehicle only where it is.
            noisy = np.count_nonzero(thumbnail != self._thumbnail) > thumbnail.size // 50
            # Repeats that end by themselves within seconds are a codec's habit.
            lasted = FROZEN_AFTER // 2 < stamp - self._thumbnail_since < 10 * FROZEN_AFTER
            self._repeats += (0.6 if lasted else 0.1) * ((lasted or not noisy) - self._repeats)
        self._thumbnail, self._thumbnail_since = thumbnail, stamp
        return False

    def _is_other_scene(self, scene: Array) -> bool:
        return self._scene is not None and _hidden_share(scene, self._scene) > 0.5

    def _gain(self, scene: Array, elapsed: int) -> float:
        """The change of exposure that most of the scene shows."""
        if self._scene is None:
            self._scene = scene
        usable = np.maximum(scene, self._scene) < SATURATED
        ratios = (scene + 1) / (self._scene + 1)
        gain = float(np.median(ratios[usable] if usable.any() else ratios))
        # A flash or a fade clips the image, and must not be learned as the lane's look.
        swing = gain / self._usual_gain
        self._usual_gain *= swing ** (1 - exp(-seconds(elapsed) / EXPOSURE_SECONDS))
        self._steady = 1 / MAX_SWING < swing < MAX_SWING
        self._scene = self._scene + 0.02 * self._steady * usable * (scene / gain - self._scene)
        return gain

    def _compare(
        self, stamp: Stamp, elapsed: int, image: CameraImage, gain: float
    ) -> tuple[bool, bool]:
        patch = self._patch(image)
        if self._empty is None:
            self._empty, self._still_since, elapsed = patch / gain, stamp, 0
        self._recent.append((stamp, np.log(patch + NOISE_FLOOR)))
        while len(self._recent) > 2 and stamp - self._recent[1][0] >= COMPARE_AFTER:
            self._recent.popleft()
        changing = _correlation(self._recent[-1][1], self._recent[0][1]) < MIN_CORRELATION
        hidden = _hidden_share(patch, np.minimum(self._empty * gain, 255)) > HIDDEN_SHARE
        former = self._former_empty
        if hidden and former is not None and _hidden_share(patch, former * gain) < HIDDEN_SHARE / 4:
            self._empty, self._former_empty, hidden = patch / gain, None, False
        if hidden and not self._confirmed and self._comes_back(stamp, elapsed, patch / gain):
            self._empty, self._confirmed, hidden = patch / gain, True, False
        if changing or not hidden:
            self._still_since = stamp
        if not (hidden or changing):
            self._confirmed |= self._hidden_for > MIN_VEHICLE and self._seen_empty > SECOND
            self._seen_empty, self._hidden_for, self._rival = self._seen_empty + elapsed, 0, None
            self._last_empty = image, gain
            weight = self._steady * (1 - exp(-seconds(elapsed) / LIGHT_SECONDS))
            self._empty = self._empty + weight * (patch / gain - self._empty)
        # A first image that did not last had a vehicle in it.
        elif stamp - self._still_since > (LONGEST_STAND if self._seen_empty > SECOND else SECOND):
            self._empty = patch / gain
        self._hidden_for += elapsed * hidden
        return hidden, changing

    def _comes_back(self, stamp: Stamp, elapsed: int, patch: Array) -> bool:
        """Whether a still view has returned after something passed, as only the empty lane does.

        This mends a start, such as a respawn, at which a vehicle was standing in the region.
        """
        if self._rival is None:
            if stamp - self._still_since > SECOND // 2:
                self._rival, self._rival_hidden_for = patch, 0
            return False
        share = _hidden_share(patch, self._rival)
        self._rival_hidden_for += elapsed * (share > HIDDEN_SHARE)
        return self._rival_hidden_for > MIN_VEHICLE and share < HIDDEN_SHARE / 4

    def _patch(self, image: CameraImage) -> Array:
        pixels = image.reduced.pixels
        height, width = pixels.shape[:2]
        left, top, right, bottom = (np.array(self.region) * (width, height, width, height)).astype(
            int
        )
        return _small(pixels[top : max(bottom, top + 1), left : max(right, left + 1)])


def _small(bgr: Array) -> Array:
    return cv2.blur(resize(bgr, PATCH), (3, 3)).astype(np.float32)


def foreground(image: Array, background: Array) -> Array:
    """Which pixels differ from the background, in any colour."""
    ratios = np.add(image, NOISE_FLOOR, dtype=np.float32) / (background + NOISE_FLOOR)
    return np.asarray(np.abs(np.log(ratios)).max(axis=2) > CONTRAST)


def _hidden_share(patch: Array, empty: Array) -> float:
    return float(foreground(patch, empty).mean())


def _correlation(first: Array, second: Array) -> float:
    first, second = first - first.mean(axis=(0, 1)), second - second.mean(axis=(0, 1))
    shared, total = 2 * (first * second).mean(), (first**2 + second**2).mean()
    return float((shared + FLAT_VARIANCE) / (total + FLAT_VARIANCE))
