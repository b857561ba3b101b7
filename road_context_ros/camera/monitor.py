"""Judging a camera over time: at a set pace, noticing when it freezes or stops."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from road_context_ros.camera.quality import image_fault, scene_thumbnail
from road_context_ros.core.parameters import Settings, parameter
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND, Stamp, nanoseconds
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array

STALE_REPEAT = SECOND
# A slow sensor is not stale until it has missed this many of its own samples.
STALE_PERIODS = 2.5
# Grey levels. An encoder keeps retouching a frozen picture, though far less than sensor noise.
MAX_FROZEN_STEP, MAX_FROZEN_MEAN_STEP = 4, 0.02


@dataclass(frozen=True, kw_only=True)
class CameraSettings(Settings):
    """The parameters of every task that runs on a camera."""

    rate: float = parameter(5.0, "Most frames judged a second, in Hz.", limits=(0.1, 1000))
    stale_after: float = parameter(
        0.7, "Seconds without a frame before the answer is UNKNOWN.", limits=(0.1, 60)
    )
    frozen_after: float = parameter(
        0.75, "Seconds of identical frames before the answer is UNKNOWN.", limits=(0.1, 1e6)
    )


class RateLimiter:
    """Says which of a sensor's samples to judge, and when the sensor has stopped."""

    def __init__(self, settings: CameraSettings) -> None:
        self._period = nanoseconds(1 / settings.rate)
        self._stale_after = nanoseconds(settings.stale_after)
        self._stamps: deque[Stamp] = deque(maxlen=3)
        self._stale_at: Stamp | None = None
        self.flowing = False

    @property
    def ever_heard(self) -> bool:
        return bool(self._stamps)

    def is_due(self, stamp: Stamp) -> bool:
        return not self._stamps or self._slot(stamp) != self._slot(self._stamps[-1])

    def hear(self, stamp: Stamp) -> None:
        self._stamps.append(stamp)
        period = min((later - earlier for earlier, later in pairwise(self._stamps)), default=0)
        self._stale_at = stamp + max(self._stale_after, int(STALE_PERIODS * period))
        self.flowing = True

    def overdue(self, now: Stamp) -> Stamp | None:
        """The stamp for a report that the sensor has stopped, if one is due."""
        if self._stale_at is None:  # A sensor that never starts is as stale as one that stops.
            self._stale_at = now + self._stale_after
        if now < self._stale_at:
            return None
        due = now - (now - self._stale_at) % STALE_REPEAT
        self._stale_at, self.flowing = due + STALE_REPEAT, False
        return due

    def _slot(self, stamp: Stamp) -> int:
        # Slots on a fixed grid make tasks pick the same frames, so that they share a backbone
        # run. The margin keeps rounded stamps of a camera at this very rate in separate slots.
        return (stamp + self._period // 100) // self._period


class CameraMonitor:
    """Paces a camera for one task, and says whether its frames can be used."""

    def __init__(self, settings: CameraSettings) -> None:
        self._frozen_after = nanoseconds(settings.frozen_after)
        self._pixels: Array = np.empty(0)
        self._changed = 0
        self.status = Status.OK
        self.limiter = RateLimiter(settings)
        self.frame_id = ""

    def look(self, frame: Frame) -> Status | None:
        """The frame's status, or None for a frame that is passed over undecoded."""
        status = self._check(frame) if self.limiter.is_due(frame.time) else None
        self.limiter.hear(frame.time)
        self.frame_id = frame.frame_id
        return status

    def notices(self) -> Sequence[str]:
        return [self.status.reason] if self.status and self.limiter.flowing else ()

    def _check(self, frame: Frame) -> Status:
        self.status = image_fault(frame.image)
        pixels = scene_thumbnail(frame.image)
        if pixels.shape != self._pixels.shape or _has_changed(self._pixels, pixels):
            self._pixels, self._changed = pixels, frame.time
        if self.status is Status.OK and frame.time - self._changed >= self._frozen_after:
            self.status = Status.FROZEN
        return self.status


def _has_changed(before: Array, after: Array) -> bool:
    steps = cv2.absdiff(before, after)
    return bool(steps.max() > MAX_FROZEN_STEP or steps.sum() > MAX_FROZEN_MEAN_STEP * steps.size)
