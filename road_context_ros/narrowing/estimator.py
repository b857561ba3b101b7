"""Front frames and position in, NarrowingLevel out."""

import math
from collections.abc import Sequence

from road_context_ros.camera.estimator import CameraEstimator
from road_context_ros.camera.front_camera import FrontCamera
from road_context_ros.core.filters import ClassSmoother, ExponentialAverage
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Level, NarrowingLevel
from road_context_ros.core.samples import Fix, Frame, Sample
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.narrowing.corridor import free_width
from road_context_ros.narrowing.model import (
    CueClassification,
    CueClassifier,
    Window,
)
from road_context_ros.narrowing.settings import NarrowingSettings

HYSTERESIS = 1.5


class NarrowingEstimator(CameraEstimator[Classification[Level]]):
    """Smooths the level over time, measures the free width, and adds the position."""

    model: CueClassifier

    def __init__(
        self, model: CueClassifier, settings: NarrowingSettings, camera: FrontCamera
    ) -> None:
        self._settings, self._camera = settings, camera
        camera.load()
        super().__init__(model, settings)

    def reset(self) -> None:
        super().reset()
        self._window = Window()
        self._smoother = ClassSmoother(self._settings.smoothing, hysteresis=HYSTERESIS)
        self._width = ExponentialAverage(self._settings.smoothing)
        self._fix: Fix | None = None

    def observe(self, sample: Sample) -> Sequence[NarrowingLevel]:
        if isinstance(sample, Fix):
            self._fix = sample
        return ()

    def answer(
        self, stamp: Stamp, prediction: Classification[Level], frame: Frame | None = None
    ) -> Sequence[NarrowingLevel]:
        prediction = self.model.predict_window(self._window, seconds(stamp), prediction)
        prediction = self._smoother.smooth(stamp, prediction)
        assert isinstance(prediction, CueClassification)
        width, approximate = math.nan, True
        if frame and prediction.top_class > Level.LEVEL_1:  # A road with no banks costs nothing.
            width, approximate = self._measure(frame)
        fix = self._fix
        if fix and abs(seconds(stamp - fix.time)) > self._settings.fix_age:
            fix = None
        result = NarrowingLevel(
            stamp=stamp,
            frame_id=self.monitor.frame_id if math.isnan(width) else self._settings.base_frame,
            level=prediction.top_class,
            status=prediction.status,
            confidence=prediction.confidence,
            probabilities=tuple(prediction.scores.tolist()),
            cue_names=prediction.cues,
            cue_confidences=prediction.cue_confidences,
            free_width=width,
            approximate=approximate,
            latitude=fix.latitude if fix else math.nan,
            longitude=fix.longitude if fix else math.nan,
        )
        return [result]

    def _measure(self, frame: Frame) -> tuple[float, bool]:
        """The free width, and whether it is approximate."""
        if (free_road := self.model.free_road(frame.image)) is None:
            return math.nan, True
        camera = self._camera.view(frame).camera
        if math.isnan(width := free_width(free_road, frame.image, camera)):
            return math.nan, True
        return self._width.add(frame.time, width), camera.approximate
