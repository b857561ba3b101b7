"""An estimator that gives metres from the front camera."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.lane_detection import LaneDetection, LaneDetector
from road_context_ros.camera.monitor import CameraMonitor, CameraSettings
from road_context_ros.camera.pose import CameraPoseEstimator
from road_context_ros.camera.projection import Camera
from road_context_ros.core.estimator import Estimator
from road_context_ros.core.parameters import parameter
from road_context_ros.core.results import Result
from road_context_ros.core.samples import Frame, Sample
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.status import Status


@dataclass(frozen=True, kw_only=True)
class MeasuringSettings(CameraSettings, CameraParameters):
    rate: float = parameter(1000.0, "Most frames judged a second, in Hz.", limits=(0.1, 1000))


class MeasuringEstimator(Estimator):
    def __init__(self, settings: MeasuringSettings, detector: LaneDetector) -> None:
        self._camera_settings = settings
        self._pose = CameraPoseEstimator(settings, detector)
        self.reset()

    @abstractmethod
    def measure(self, frame: Frame, camera: Camera, detection: LaneDetection) -> Result:
        """The result for a usable frame."""

    @abstractmethod
    def unknown(self, stamp: Stamp, status: Status) -> Result:
        """The result for an unusable frame, or for the lack of one."""

    def observe(self, sample: Sample) -> None:
        self._pose.observe(sample)

    def reset(self) -> None:
        self._monitor = CameraMonitor(self._camera_settings)
        self._pose.reset()

    def step(self, sample: Sample) -> Sequence[Result]:
        if not isinstance(sample, Frame):
            self.observe(sample)
            return ()
        if (status := self._monitor.look(sample)) is None:
            return ()
        if status is not Status.OK:
            return [self.unknown(sample.time, status)]
        return [self.measure(sample, *self._pose.survey(sample))]

    def advance(self, stamp: Stamp) -> Sequence[Result]:
        due = self._monitor.limiter.overdue(stamp)
        return () if due is None else [self.unknown(due, Status.STALE)]

    def notices(self) -> Sequence[str]:
        return [*self._monitor.notices(), *self._pose.notices()]
