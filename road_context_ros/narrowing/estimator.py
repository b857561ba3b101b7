"""Front frames and position in, NarrowingLevel out."""

import math
from collections.abc import Sequence

from road_context_ros.camera.estimator import CameraEstimator
from road_context_ros.camera.pose import Surveyor, default_finder
from road_context_ros.core.filters import Average, Smoother
from road_context_ros.core.predictions import Verdict
from road_context_ros.core.results import Level, NarrowingLevel, Result
from road_context_ros.core.samples import Fix, Frame, Sample
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.inference.model_folder import Model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.narrowing.corridor import free_width
from road_context_ros.narrowing.cue_classifier import CueClassifier, Window, cue_confidences
from road_context_ros.narrowing.depth import DEPTH
from road_context_ros.narrowing.fusion import FusedClassifier
from road_context_ros.narrowing.paper import PaperClassifier
from road_context_ros.narrowing.settings import NarrowingSettings

LOYALTY = 1.5


def open_classifier(settings: NarrowingSettings, runtime: Runtime) -> CueClassifier:
    model = Model.load(NarrowingLevel.task, settings.model)
    return (PaperClassifier if DEPTH in model.hashes else FusedClassifier)(model, runtime)


class NarrowingEstimator(CameraEstimator):
    classifier: CueClassifier

    def __init__(self, settings: NarrowingSettings, runtime: Runtime) -> None:
        self._settings = settings
        self._surveyor = Surveyor(settings, default_finder(runtime))
        super().__init__(open_classifier(settings, runtime), settings)

    def reset(self) -> None:
        super().reset()
        self._surveyor.reset()
        self._window = Window()
        self._smoother = Smoother(self._settings.smoothing, loyalty=LOYALTY)
        self._width = Average(self._settings.smoothing)
        self._fix: Fix | None = None
        self._frame: Frame | None = None

    def step(self, sample: Sample) -> Sequence[Result]:
        self._frame = sample if isinstance(sample, Frame) else None
        return super().step(sample)

    def observe(self, sample: Sample) -> None:
        self._surveyor.observe(sample)
        if isinstance(sample, Fix):
            self._fix = sample

    def notices(self) -> Sequence[str]:
        return [*super().notices(), *self._surveyor.notices()]

    def answer(self, stamp: Stamp, frame_id: str, verdict: Verdict) -> NarrowingLevel:
        verdict = self.classifier.judge_over(self._window, seconds(stamp), verdict)
        verdict = self._smoother.steady(stamp, verdict)
        width, approximate = self._measure(verdict)
        fix = self._fix
        if fix and abs(seconds(stamp - fix.time)) > self._settings.fix_age:
            fix = None
        return NarrowingLevel(
            stamp=stamp,
            frame_id=frame_id if math.isnan(width) else self._settings.base_frame,
            level=verdict.label(Level),
            status=verdict.status,
            confidence=verdict.confidence,
            probabilities=tuple(verdict.probabilities.tolist()),
            cue_names=self.classifier.cues,
            cue_confidences=cue_confidences(self.classifier, verdict),
            free_width=width,
            approximate=approximate,
            latitude=fix.latitude if fix else math.nan,
            longitude=fix.longitude if fix else math.nan,
        )

    def _measure(self, verdict: Verdict) -> tuple[float, bool]:
        """The free width, and whether it is approximate. A road with no banks costs nothing."""
        if verdict.label(Level) <= Level.LEVEL_1 or not isinstance(
            self.classifier, FusedClassifier
        ):
            return math.nan, True
        assert self._frame
        camera, _ = self._surveyor.survey(self._frame)
        picture = self._frame.picture
        if math.isnan(width := free_width(self.classifier.free_road(picture), picture, camera)):
            return math.nan, True
        return self._width.add(self._frame.time, width), camera.approximate
