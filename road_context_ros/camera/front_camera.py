"""The front camera, described once for all the tasks that measure with it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.lane_detection import LaneDetection, LaneDetector
from road_context_ros.camera.pose import CameraPoseEstimator
from road_context_ros.camera.projection import Camera
from road_context_ros.core.image import CameraImage
from road_context_ros.core.samples import Frame, Sample
from road_context_ros.core.streams import FRONT
from road_context_ros.core.viewport import Viewport


class RoadView(NamedTuple):
    """The camera as it stands over the road in one frame, and the lane that it sees there."""

    camera: Camera
    lane: LaneDetection


class FrontCamera:
    """Holds the calibration and the one estimate of the pose, which follows the lane's lines."""

    def __init__(
        self, parameters: CameraParameters, load_lane_detector: Callable[[], LaneDetector]
    ) -> None:
        self.parameters = parameters
        self._load_lane_detector = load_lane_detector
        self._lane_detector: LaneDetector | None = None
        self._pose = CameraPoseEstimator(parameters)
        self._last: tuple[CameraImage, RoadView] | None = None
        self._stamp = 0
        self._image: CameraImage | None = None

    def load(self) -> LaneDetector:
        """Load `lane.model`, once. Only tasks that give metres need it."""
        if self._lane_detector is None:
            self._lane_detector = self._load_lane_detector()
        return self._lane_detector

    def observe(self, sample: Sample) -> None:
        self._pose.observe(sample)
        if isinstance(sample, Frame) and sample.stream is FRONT:
            self._image = sample.image

    def current(self) -> Camera | None:
        """The pose so far, with no network run. None until the image's size is known."""
        size = self._pose.calibrated_size
        viewport = self._image.viewport if self._image else size and Viewport.whole(size)
        return self._pose.camera(self._pose.intrinsics(viewport)) if viewport else None

    def view(self, frame: Frame) -> RoadView:
        """Worked out once for each frame, whichever task asks first."""
        if self._last and self._last[0] is frame.image and self._stamp == frame.time:
            return self._last[1]
        if frame.time < self._stamp:
            self.reset()
        intrinsics = self._pose.intrinsics(frame.image.viewport)
        camera, lane = self._pose.camera(intrinsics), LaneDetection()
        # Lines that recede give the pose, ahead or behind. Only those ahead are the lane to follow.
        if camera.faces_ahead or camera.faces_back:
            lines = self.load().detect(frame.image, intrinsics, frame.time)
            lane = lines if camera.faces_ahead else lane
            camera = self._pose.update(frame.time, intrinsics, lines)
        view = RoadView(camera, lane)
        self._last, self._stamp = (frame.image, view), frame.time
        return view

    def reset(self) -> None:
        """Forget the pose. The calibration stays: it may have been published only once."""
        if self._lane_detector:
            self._lane_detector.reset()
        self._pose.reset()
        self._last, self._stamp = None, 0

    def notices(self) -> Sequence[str]:
        return self._pose.notices()
