"""Front frames and radar scans in, RoadType out."""

from collections.abc import Sequence

from road_context_ros.camera.monitor import ClassifierMonitor, RateLimiter
from road_context_ros.core.estimator import Estimator
from road_context_ros.core.filters import ClassSmoother
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Road, RoadType
from road_context_ros.core.samples import Frame, Sample, Scan
from road_context_ros.core.stamps import SECOND, Stamp, seconds
from road_context_ros.inference.model_folder import RADAR, ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.radar_targets import RadarTargets, read_targets
from road_context_ros.road_type.advice import SpeedAdvice
from road_context_ros.road_type.model import NO_CAMERA, CameraRadarModel
from road_context_ros.road_type.settings import RoadTypeSettings

HYSTERESIS = 2.0
OTHER_CLOCK = SECOND // 2
"""A scan stamped further than this from the camera's time is answered on the camera's clock."""
TRUSTED_RADAR = 0.5
"""The weight from which radar alone may raise the advised speed."""


def load_model(settings: RoadTypeSettings, runtime: Runtime) -> CameraRadarModel:
    return CameraRadarModel(ModelFolder.load(RoadType.task, settings.model), runtime)


class RoadTypeEstimator(Estimator):
    """Frames set the pace, each with the newest scan. With no frames, scans do."""

    def __init__(self, settings: RoadTypeSettings, runtime: Runtime) -> None:
        self._settings = settings
        self._model = load_model(settings, runtime)
        self.reset()

    def reset(self) -> None:
        classifier = self._model.camera
        self._camera = classifier and ClassifierMonitor(classifier, self._settings)
        self._radar = RateLimiter(self._settings)
        self._scan: tuple[Stamp, RadarTargets] | None = None
        self._scan_age = 0.0
        self._now, self._frame_id = 0, ""
        self._sensors: tuple[str, ...] = ()
        self._smoother = ClassSmoother(self._settings.smoothing, hysteresis=HYSTERESIS)
        self._advice = SpeedAdvice(self._settings)

    def step(self, sample: Sample) -> Sequence[RoadType]:
        if isinstance(sample, Scan):
            return self._hear(sample)
        if not (self._camera and isinstance(sample, Frame)):
            return ()
        targets = self._targets_at(sample.time)
        self._model.show(targets)
        seen = self._camera.step(sample)
        self._now, self._frame_id = sample.time, sample.frame_id
        return [self._answer(sample.time, seen, targets)] if seen else ()

    def advance(self, stamp: Stamp) -> Sequence[RoadType]:
        self._now = stamp
        radar_due = self._radar.overdue(stamp)
        due = self._camera.limiter.overdue(stamp) if self._camera else None
        if self._camera and self._camera.limiter.ever_heard:
            due = None if self._radar.flowing else due
        else:
            due = radar_due
        return () if due is None else [self._answer(due, Classification.stale(Road), None)]

    def notices(self) -> Sequence[str]:
        notices = list(self._camera.notices()) if self._camera else []
        if self._radar.flowing and self._scan_age > self._settings.radar_age:
            notices.append(
                "the radar's stamps are too far from the camera's to fuse; see radar_age"
            )
        return notices

    def _hear(self, scan: Scan) -> Sequence[RoadType]:
        targets = read_targets(scan.columns, self._settings)
        self._scan = (scan.time, targets)
        if not self._model.hears_radar_alone:
            return ()
        stamp = scan.time
        if (
            self._camera
            and self._camera.limiter.ever_heard
            and abs(stamp - self._now) > OTHER_CLOCK
        ):
            stamp = self._now
        due = self._radar.is_due(stamp)
        self._radar.hear(stamp)
        if not due or (self._camera and self._camera.limiter.flowing):
            return ()
        self._frame_id = scan.frame_id
        return [self._answer(stamp, NO_CAMERA, targets)]

    def _targets_at(self, stamp: Stamp) -> RadarTargets | None:
        if self._scan is None:
            return None
        self._scan_age = abs(seconds(stamp - self._scan[0]))
        return self._scan[1] if self._scan_age <= self._settings.radar_age else None

    def _answer(self, stamp: Stamp, seen: Classification, targets: RadarTargets | None) -> RoadType:
        prediction, sensors = self._model.combine(seen, targets)
        if "camera" in sensors and self._sensors == (RADAR,):
            self._smoother.reset()  # What radar guessed alone must not hold the camera back.
        self._sensors = sensors or self._sensors
        prediction = self._smoother.smooth(stamp, prediction)
        road = prediction.label(Road)
        trusted = "camera" in sensors or self._model.radar_weight >= TRUSTED_RADAR
        return RoadType(
            stamp=stamp,
            frame_id=self._frame_id,
            road_type=road,
            status=prediction.status,
            confidence=prediction.confidence,
            probabilities=tuple(prediction.probabilities.tolist()),
            sensors=sensors,
            advised_speed=self._advice.step(stamp, road if trusted else Road.UNKNOWN),
        )
