"""Front frames and radar scans in, RoadType out."""

from collections.abc import Sequence

from road_context_ros.camera.estimator import CameraEstimator
from road_context_ros.camera.monitor import RateLimiter
from road_context_ros.core.filters import ClassSmoother
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Result, Road, RoadType
from road_context_ros.core.samples import Frame, Sample, Scan
from road_context_ros.core.stamps import SECOND, Stamp, seconds
from road_context_ros.core.status import Status
from road_context_ros.inference.model_folder import RADAR
from road_context_ros.io.radar_targets import RadarTargets, read_targets
from road_context_ros.road_type.advice import SpeedAdvice
from road_context_ros.road_type.model import NO_CAMERA, NO_DOPPLER, CameraRadarModel
from road_context_ros.road_type.settings import RoadTypeSettings

HYSTERESIS = 2.0
OTHER_CLOCK = SECOND // 2
"""A scan stamped further than this from the camera's time is answered on the camera's clock."""
MIN_UNFUSED = 2
"""Scans in a row that no frame could use. The first may precede the finding of its clock."""
TRUSTED_RADAR = 0.5
"""The weight from which radar alone may raise the advised speed."""


class RoadTypeEstimator(CameraEstimator[Classification[Road]]):
    """Frames set the rate, each with the newest scan. With no frames, scans do."""

    model: CameraRadarModel

    def __init__(self, model: CameraRadarModel, settings: RoadTypeSettings) -> None:
        self._settings = settings
        super().__init__(model, settings)

    def reset(self) -> None:
        super().reset()
        self._radar = RateLimiter(self._settings)
        self._scan: tuple[Stamp, RadarTargets] | None = None
        self._unfused: set[Stamp] = set()
        self._now, self._frame_id = 0, ""
        self._sensors: tuple[str, ...] = ()
        self._smoother = ClassSmoother(self._settings.smoothing, hysteresis=HYSTERESIS)
        self._advice = SpeedAdvice(self._settings)

    def step(self, sample: Sample) -> Sequence[Result]:
        if isinstance(sample, Frame):
            if not self.model.camera:
                return ()
            self._now, self._frame_id = sample.time, sample.frame_id
        return super().step(sample)

    def take(self, upstream: Sequence[Result]) -> Sequence[Result]:
        self._advice.take(upstream)
        return ()

    def predict(self, frame: Frame) -> Classification[Road]:
        return self.model.infer(frame.image, self._targets_at(frame.time))

    def answer(
        self, stamp: Stamp, prediction: Classification[Road], frame: Frame | None = None
    ) -> Sequence[RoadType]:
        return [self._result(stamp, prediction, self._targets_at(stamp) if frame else None)]

    def advance(self, stamp: Stamp) -> Sequence[RoadType]:
        self._now = stamp
        due, camera = self._radar.overdue(stamp), self.monitor.limiter
        if camera.ever_heard:
            camera_due = camera.overdue(stamp)
            due = None if self._radar.flowing else camera_due
        return () if due is None else self.answer(due, self.model.unknown(Status.STALE))

    def notices(self) -> Sequence[str]:
        notices = list(super().notices())
        if self._scan and not (self.model.has_radar_network or self.model.fuses_early):
            notices.append("the radar is left out, as this road_type model does not use one")
        elif self._scan and self.model.misses_doppler(self._scan[1]):
            notices.append(NO_DOPPLER)
        elif self._radar.flowing and len(self._unfused) >= MIN_UNFUSED:
            notices.append(
                "the radar's stamps are too far from the camera's to fuse; see radar_age"
            )
        return notices

    def observe(self, sample: Sample) -> Sequence[RoadType]:
        if not isinstance(sample, Scan):
            return ()
        targets = read_targets(sample.columns, self._settings, sample.mounting)
        self._scan = (sample.time, targets)
        if not self.model.has_radar_network:
            return ()
        stamp, camera = sample.time, self.monitor.limiter
        if camera.ever_heard and abs(stamp - self._now) > OTHER_CLOCK:
            stamp = self._now
        due = self._radar.is_due(stamp)
        self._radar.hear(stamp)
        if not due or camera.flowing:
            return ()
        self._frame_id = sample.frame_id
        return [self._result(stamp, NO_CAMERA, targets)]

    def _targets_at(self, stamp: Stamp) -> RadarTargets | None:
        if self._scan is None:
            return None
        if abs(seconds(stamp - self._scan[0])) <= self._settings.radar_age:
            self._unfused.clear()
            return self._scan[1]
        if len(self._unfused) < MIN_UNFUSED:
            self._unfused.add(self._scan[0])
        return None

    def _result(
        self, stamp: Stamp, seen: Classification[Road], targets: RadarTargets | None
    ) -> RoadType:
        prediction, sensors = self.model.combine(seen, targets)
        if "camera" in sensors and self._sensors == (RADAR,):
            self._smoother.reset()  # What radar guessed alone must not hold the camera back.
        self._sensors = sensors or self._sensors
        prediction = self._smoother.smooth(stamp, prediction)
        if sensors == (RADAR,):  # Hysteresis adds to the standing class's probability.
            prediction = self.model.limit_confidence(prediction)
        road = prediction.top_class
        trusted = "camera" in sensors or self.model.radar_weight >= TRUSTED_RADAR
        return RoadType(
            stamp=stamp,
            frame_id=self._frame_id,
            road_type=road,
            status=prediction.status,
            confidence=prediction.confidence,
            probabilities=tuple(prediction.scores.tolist()),
            sensors=sensors,
            advised_speed=self._advice.step(stamp, prediction.scores if road and trusted else None),
        )
