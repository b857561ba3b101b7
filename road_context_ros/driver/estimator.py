"""Cabin frames and speed in, DriverState out."""

import numpy as np

from road_context_ros.camera.estimator import CameraEstimator
from road_context_ros.core.filters import ClassSmoother
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Activity, DriverState
from road_context_ros.core.samples import Reading, Sample
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.types import Array
from road_context_ros.driver.alert import DistractionAlert
from road_context_ros.driver.model import CabinClassifier
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime


def open_classifier(settings: DriverSettings, runtime: Runtime) -> CabinClassifier:
    model = ModelFolder.load(DriverState.task, settings.model)
    return CabinClassifier(model, runtime, right_hand_drive=settings.right_hand_drive)


class DriverEstimator(CameraEstimator):
    def __init__(self, settings: DriverSettings, runtime: Runtime) -> None:
        self._settings = settings
        super().__init__(open_classifier(settings, runtime), settings)

    def reset(self) -> None:
        super().reset()
        self._smoother = ClassSmoother(self._settings.smoothing)
        self._alert = DistractionAlert(self._settings)

    def observe(self, sample: Sample) -> None:
        if isinstance(sample, Reading):
            self._alert.observe_speed(sample.time, sample.value)

    def answer(self, stamp: Stamp, frame_id: str, prediction: Classification) -> DriverState:
        prediction = self._smoother.smooth(stamp, prediction)
        activity = prediction.label(Activity)
        self._alert.step(stamp, activity)
        maps = prediction.outputs.get("activation")
        return DriverState(
            stamp=stamp,
            frame_id=frame_id,
            activity=activity,
            status=prediction.status,
            confidence=prediction.confidence,
            probabilities=tuple(prediction.probabilities.tolist()),
            alert=self._alert.level,
            alert_cause=self._alert.cause,
            time_distracted=self._alert.time_distracted,
            camera_unusable=self._alert.camera_unusable,
            activation=_as_grid(maps[0, activity - 1]) if activity and maps is not None else None,
        )


def _as_grid(evidence: Array) -> Array:
    """Brighten the places that speak for the class more than the average place does."""
    above = (evidence - evidence.mean()).clip(0)
    return np.asarray(255 * above / max(above.max(), 1e-6)).astype(np.uint8)
