"""Cabin frames and speed in, DriverAttention out."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from road_context_ros.attention.model import Attention, AttentionModel
from road_context_ros.attention.perclos import Perclos
from road_context_ros.attention.settings import AttentionSettings
from road_context_ros.attention.tracker import FaceTracker
from road_context_ros.attention.usual_pose import (
    Seating,
    UsualPose,
    angle_between,
    angles,
    direction,
)
from road_context_ros.camera.estimator import CameraEstimator
from road_context_ros.camera.face_finder import gray_of
from road_context_ros.camera.quality import THUMBNAIL
from road_context_ros.core.filters import ExponentialAverage
from road_context_ros.core.image import resize
from road_context_ros.core.results import DriverAttention
from road_context_ros.core.samples import Frame, Reading, Sample
from road_context_ros.core.speed import LastMotion
from road_context_ros.core.stamps import SECOND, Stamp, seconds

MAX_STEP = SECOND
"""A frame vouches for no longer than this, however late it is."""
MAX_EYE_YAW = math.radians(55)
"""In profile an open eye can look shut for as long as the driver sits still."""
PHONE_SMOOTHING = 0.3
CABIN_THUMBNAIL = (20, 15)


class AttentionEstimator(CameraEstimator[Attention]):
    """Follows the driver's face, and learns their usual pose."""

    model: AttentionModel

    def __init__(self, model: AttentionModel, settings: AttentionSettings) -> None:
        self._settings = settings
        super().__init__(model, settings)

    def reset(self) -> None:
        super().reset()
        self._tracker = FaceTracker(self.model.finder)
        self._usual = UsualPose(self._settings.learning_time)
        self._perclos, self._motion = Perclos(), LastMotion()
        self._previous: Stamp | None = None
        self._phone = ExponentialAverage(PHONE_SMOOTHING)

    def observe(self, sample: Sample) -> Sequence[DriverAttention]:
        if isinstance(sample, Reading):
            self._motion.observe(sample)
        return ()

    def predict(self, frame: Frame) -> Attention:
        gray = gray_of(frame.image)
        seen = self.model.describe(frame.image, gray, self._tracker.step(frame.time, gray))
        return replace(seen, eyes_closed=math.nan) if abs(seen.yaw) > MAX_EYE_YAW else seen

    def answer(
        self, stamp: Stamp, prediction: Attention, frame: Frame | None = None
    ) -> Sequence[DriverAttention]:
        gap = 0 if self._previous is None else max(stamp - self._previous, 0)
        self._previous, step = stamp, min(gap, MAX_STEP)
        moving = not self._motion.speed(stamp) < self._settings.moving_speed
        phone = math.nan if prediction.status else self._phone.add(stamp, prediction.phone)

        pointing, closed = direction(prediction.yaw, prediction.pitch), prediction.eyes_closed > 0.5
        if prediction.status or frame is None:
            self._usual.miss(seconds(gap), moving=moving)
        else:
            thumbnail = resize(frame.image.resized(THUMBNAIL), CABIN_THUMBNAIL)
            seating = Seating(np.array(prediction.face), thumbnail)
            learn = moving and not closed and phone < 0.5
            self._usual.see(seconds(step), pointing, seating, learn=learn)
        if moving and prediction.yawning < 0.5 and not math.isnan(prediction.eyes_closed):
            self._perclos.add(stamp, step, closed=closed)
        usual_yaw, usual_pitch = angles(self._usual.direction)
        result = DriverAttention(
            stamp=stamp,
            frame_id=self.monitor.frame_id,
            status=prediction.status,
            face=prediction.face,
            eyes=prediction.eyes,
            yaw=prediction.yaw,
            pitch=prediction.pitch,
            roll=prediction.roll,
            usual_yaw=usual_yaw,
            usual_pitch=usual_pitch,
            angle_from_usual=angle_between(pointing, self._usual.direction),
            eyes_closed=prediction.eyes_closed,
            yawning=prediction.yawning,
            phone=phone,
            perclos=self._perclos.share(stamp),
        )
        return [result]
