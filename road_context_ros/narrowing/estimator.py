"""Front frames and position in, NarrowingLevel out."""

import math
from collections.abc import Sequence

from road_context_ros.camera.estimator import CameraEstimator
from road_context_ros.camera.pose import CameraPoseEstimator, default_lane_detector
from road_context_ros.core.filters import ClassSmoother, ExponentialAverage
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Level, NarrowingLevel, Result
from road_context_ros.core.samples import Fix, Frame, Sample
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.narrowing.corridor import free_width
from road_context_ros.narrowing.cue_classifier import CueClassifier, Window, cue_confidences
from road_context_ros.narrowing.depth import DEPTH
from road_context_ros.narrowing.fusion import FusedClassifier
from road_context_ros.narrowing.paper import PaperClassifier
from road_context_ros.narrowing.settings import NarrowingSettings

HYSTERESIS = 1.5


def open_classifier(settings: NarrowingSettings, runtime: Runtime) -> CueClassifier:
    model = ModelFolder.load(NarrowingLevel.task, settings.model)
    return (PaperClassifier if DEPTH in model.hashes else FusedClassifier)(model, runtime)


class NarrowingEstimator(CameraEstimator):
    classifier: CueClassifier

    def __init__(self, settings: NarrowingSettings, runtime: Runtime) -> None:
        self._settings = settings
        self._pose = CameraPoseEstimator(settings, default_lane_detector(runtime))
        super().__init__(open_classifier(settings, runtime), settings)

    def reset(self) -> None:
        super().reset()
        self._pose.reset()
        self._window = Window()
        self._smoother = ClassSmoother(self._settings.smoothing, hysteresis=HYSTERESIS)
        self._width = ExponentialAverage(self._settings.smoothing)
        self._fix: Fix | None = None
        self._frame: Frame | None = None

    def step(self, sample: Sample) -> Sequence[Result]:
        self._frame = sample if isinstance(sample, Frame) else None
        return super().step(sample)

    def observe(self, sample: Sample) -> None:
        self._pose.observe(sample)
        if isinstance(sample, Fix):
            self._fix = sample

    def notices(self) -> Sequence[str]:
        return [*super().notices(), *self._pose.notices()]

    def answer(self, stamp: Stamp, frame_id: str, prediction: Classification) -> NarrowingLevel:
        prediction = self.classifier.predict_window(self._window, seconds(stamp), prediction)
        prediction = self._smoother.smooth(stamp, prediction)
        width, approximate = self._measure(prediction)
        fix = self._fix
        if fix and abs(seconds(stamp - fix.time)) > self._settings.fix_age:
            fix = None
        return NarrowingLevel(
            stamp=stamp,
            frame_id=frame_id if math.isnan(width) else self._settings.base_frame,
            level=prediction.label(Level),
            status=prediction.status,
            confidence=prediction.confidence,
            probabilities=tuple(prediction.probabilities.tolist()),
            cue_names=self.classifier.cues,
            cue_confidences=cue_confidences(self.classifier, prediction),
            free_width=width,
            approximate=approximate,
            latitude=fix.latitude if fix else math.nan,
            longitude=fix.longitude if fix else math.nan,
        )

    def _measure(self, prediction: Classification) -> tuple[float, bool]:
        """The free width, and whether it is approximate. A road with no banks costs nothing."""
        if prediction.label(Level) <= Level.LEVEL_1 or not isinstance(
            self.classifier, FusedClassifier
        ):
            return math.nan, True
        assert self._frame
        camera, _ = self._pose.survey(self._frame)
        image = self._frame.image
        if math.isnan(width := free_width(self.classifier.free_road(image), image, camera)):
            return math.nan, True
        return self._width.add(self._frame.time, width), camera.approximate
