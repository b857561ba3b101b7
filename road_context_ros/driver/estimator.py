"""Cabin frames, attention and speed in, DriverState out."""

from collections.abc import Sequence

import numpy as np

from road_context_ros.camera.estimator import CameraEstimator
from road_context_ros.core.filters import ClassSmoother
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Activity, DriverAttention, DriverState, Result
from road_context_ros.core.samples import Frame, Reading, Sample
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.types import Array
from road_context_ros.driver.alert import DistractionAlert
from road_context_ros.driver.model import CabinClassifier
from road_context_ros.driver.settings import DriverSettings


class DriverEstimator(CameraEstimator[Classification[Activity]]):
    """Smooths the activity, and steps the alert with it and with the newest attention."""

    model: CabinClassifier

    def __init__(self, model: CabinClassifier, settings: DriverSettings) -> None:
        self._settings = settings
        super().__init__(model, settings)

    def reset(self) -> None:
        super().reset()
        self._smoother = ClassSmoother(self._settings.smoothing)
        self._alert = DistractionAlert(self._settings)
        self._face: DriverAttention | None = None

    def take(self, upstream: Sequence[Result]) -> Sequence[DriverState]:
        for result in upstream:
            if isinstance(result, DriverAttention):
                self._face = None if result.status else result
        return ()

    def notices(self) -> Sequence[str]:
        """An unfamiliar cabin is no fault while the alert works from the face."""
        return self.monitor.notices() if self._face else super().notices()

    def observe(self, sample: Sample) -> Sequence[DriverState]:
        if isinstance(sample, Reading):
            self._alert.motion.observe(sample)
        return ()

    def predict(self, frame: Frame) -> Classification[Activity]:
        prediction = self.model.infer(frame.image)
        return self.model.with_yaw(prediction, self._face.yaw) if self._face else prediction

    def answer(
        self, stamp: Stamp, prediction: Classification[Activity], frame: Frame | None = None
    ) -> Sequence[DriverState]:
        prediction = self._smoother.smooth(stamp, prediction)
        activity = prediction.top_class
        self._alert.step(stamp, activity, self._face)
        maps = prediction.outputs.get("activation")
        state = DriverState(
            stamp=stamp,
            frame_id=self.monitor.frame_id,
            activity=activity,
            status=prediction.status,
            confidence=prediction.confidence,
            probabilities=tuple(prediction.scores.tolist()),
            alert=self._alert.level,
            alert_cause=self._alert.cause,
            time_distracted=self._alert.time_distracted,
            camera_unusable=self._alert.camera_unusable,
            face_seen=self._face is not None,
            activation=_as_grid(maps[0, activity - 1]) if activity and maps is not None else None,
        )
        return [state]


def _as_grid(evidence: Array) -> Array:
    """Brighten the places that speak for the class more than the average place does."""
    above = (evidence - evidence.mean()).clip(0)
    return np.asarray(255 * above / max(above.max(), 1e-6)).astype(np.uint8)
