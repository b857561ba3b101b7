"""Front frames or another detector's boxes in, Vehicles and Tracks out."""

import math
from collections.abc import Sequence

from road_context_ros.camera.boxes import Boxes
from road_context_ros.camera.detector import Detections, Detector, NoDetector
from road_context_ros.camera.estimator import CameraEstimator
from road_context_ros.camera.front_camera import FrontCamera
from road_context_ros.camera.monitor import RateLimiter
from road_context_ros.camera.projection import Camera
from road_context_ros.core.results import Point, Result, Tracks, Vehicles
from road_context_ros.core.samples import DetectedBoxes, Frame, Sample
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.status import Status
from road_context_ros.vehicles.external import ExternalDetector
from road_context_ros.vehicles.road_users import RoadUserTracker
from road_context_ros.vehicles.settings import VehiclesSettings
from road_context_ros.vehicles.side_sensors import SideSensors
from road_context_ros.vehicles.tracking import WEAK_PERSON_SHARE

SURE_EDGE = 0.3
"""The confidence from which a lane's line shows where the road lies."""
NO_SIZE = (
    "the detections cannot be measured until an image, CameraInfo or camera_calibration gives the "
    "image's size"
)


class VehiclesEstimator(CameraEstimator[Detections]):
    """Tracks our detector's boxes, or the user's once those have come."""

    def __init__(
        self, detector: Detector | None, settings: VehiclesSettings, camera: FrontCamera
    ) -> None:
        """With no `detector`, only the user's boxes are tracked, and no network is loaded."""
        self._settings, self._camera = settings, camera
        self._detector, self._uses_external = detector or NoDetector(), detector is None
        self._external = ExternalDetector(settings.detection_classes)
        self._tracker = RoadUserTracker(min_score=settings.min_score, memory=settings.memory)
        if detector:
            camera.load()
        super().__init__(self._detector, settings)

    def reset(self) -> None:
        super().reset()
        self._tracker.reset()
        self._sensors = SideSensors(self._settings)
        self._detections = RateLimiter(self._settings)
        self._size, self._has_boxes = (0, 0), False

    def step(self, sample: Sample) -> Sequence[Result]:
        if not (self._uses_external and isinstance(sample, Frame)):
            return super().step(sample)
        self.monitor.look(sample)
        if not self._detections.ever_heard:  # A detector that never speaks has stopped.
            self._detections.hear(sample.time)
        return self._overdue(sample.time)

    def predict(self, frame: Frame) -> Detections:
        return Detections(Status.OK, self._detector.detect(frame.image, self._weak_score))

    def answer(
        self, stamp: Stamp, prediction: Detections, frame: Frame | None = None
    ) -> Sequence[Result]:
        if frame is None or prediction.status is not Status.OK:
            return self._unknown(stamp, prediction.status)
        return self._measure(frame, prediction.boxes, self._camera.view(frame).camera)

    def observe(self, sample: Sample) -> Sequence[Result]:
        if not isinstance(sample, DetectedBoxes):
            self._sensors.observe(sample)
            return ()
        if self._settings.detector == "model":
            return ()
        camera = self._camera.current()
        size = camera.intrinsics.size if camera else (0, 0)
        boxes = self._external.boxes(sample, size, self._weak_score)
        if not self._uses_external:
            self._uses_external = True
            self._tracker.reset()
        due = self._detections.is_due(sample.time) or not self._has_boxes
        self._has_boxes = True
        self._detections.hear(sample.time)
        if not due:
            return ()
        if camera is None:
            return self._unknown(sample.time, Status.UNCERTAIN)
        # No boxes from a blind camera is not an empty road.
        if not len(boxes) and self.monitor.status and self.monitor.limiter.flowing:
            return self._unknown(sample.time, self.monitor.status)
        return self._measure(sample, boxes, camera)

    def advance(self, stamp: Stamp) -> Sequence[Result]:
        if not self._uses_external:
            return super().advance(stamp)
        self.monitor.limiter.overdue(stamp)
        return self._overdue(stamp)

    def notices(self) -> Sequence[str]:
        notices = [*super().notices(), *self._sensors.notices(), *self._tracker.notices()]
        if self._has_boxes and self._camera.current() is None:
            notices.append(NO_SIZE)
        return [*notices, *self._external.notices()]

    @property
    def _weak_score(self) -> float:
        return WEAK_PERSON_SHARE * self._settings.min_score

    def _overdue(self, stamp: Stamp) -> Sequence[Result]:
        due = self._detections.overdue(stamp)
        return () if due is None else self._unknown(due, Status.STALE)

    def _unknown(self, stamp: Stamp, status: Status) -> Sequence[Result]:
        self._tracker.miss(seconds(stamp))
        result = Vehicles(stamp=stamp, frame_id=self._settings.base_frame, status=status)
        return [result, Tracks.of(result)]

    def _measure(self, sample: Sample, boxes: Boxes, camera: Camera) -> Sequence[Result]:
        if self._size != camera.intrinsics.size:
            self._size = camera.intrinsics.size
            self._tracker.reset()
        side = self._sensors.at(sample.time)
        if isinstance(sample, Frame):
            lane = self._camera.view(sample).lane
            in_lane = all(e and e.confidence >= SURE_EDGE for e in (lane.left, lane.right))
            side = side._replace(image=sample.image, in_lane=in_lane)
        vehicles = self._tracker.step(seconds(sample.time), boxes, camera, side)
        used = {
            "camera" if isinstance(sample, Frame) else "detections": True,
            "radar": any(vehicle.radar for vehicle in vehicles),
            "odom": not math.isnan(side.speed),
        }
        result = Vehicles(
            stamp=sample.time,
            frame_id=self._settings.base_frame,
            status=Status.OK,
            image_width=self._size[0],
            image_height=self._size[1],
            approximate=camera.approximate,
            vehicles=tuple(vehicles),
            image_frame_id=sample.frame_id,
            sensors=tuple(name for name, is_used in used.items() if is_used),
            camera_position=Point(camera.x, camera.y, camera.height),
            speed=side.speed,
            yaw_rate=side.yaw_rate,
        )
        return [result, Tracks.of(result)]
