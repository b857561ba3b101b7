"""Where the camera stands over the road, from its parameters and from what it sees."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from road_context_ros.camera.calibration_files import read_calibration
from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.camera.lane_detection import LaneDetection
from road_context_ros.camera.mountings import CAMERA_STREAMS
from road_context_ros.camera.projection import Camera, angles_towards
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.filters import ExponentialAverage
from road_context_ros.core.paths import expand_home
from road_context_ros.core.samples import Calibration, Sample
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.types import Size
from road_context_ros.core.viewport import Viewport

USUAL_HEIGHT = 1.4
USUAL_LANE_WIDTH = 3.5
HEIGHTS = (0.8, 3.2)
# Seconds. Pitch changes with each bump; the mounting does not change at all.
PITCH_TIME, MOUNTING_TIME = 0.15, 60.0
UNMARKED_WEIGHT = 0.05
"""What a horizon counts for when no two lines meet on it."""
USUAL_YAW = 0.05
"""Radians by which a camera that is aimed by eye misses straight ahead."""
MOUNTED_YAW_WEIGHT = 0.1
MAX_SLOPE = math.radians(5)
"""A measured mounting is corrected by no more."""


class CameraPoseEstimator:
    """Keeps the intrinsics, and estimates pitch, yaw and height from the vanishing point."""

    def __init__(self, parameters: CameraParameters) -> None:
        self._parameters, self._mounting = parameters, parameters.mounting
        self._calibrated: Intrinsics | None = None
        self._seen: tuple[Viewport, Intrinsics] | None = None
        if parameters.camera_calibration:
            path = expand_home(parameters.camera_calibration)
            calibration = read_calibration(path)
            with error_context(path):
                self._calibrated = Intrinsics.of(calibration, rectified=parameters.camera_rectified)
                if self._calibrated is None:
                    raise InputError("the camera matrix is zeros")
        self.reset()

    def reset(self) -> None:
        """The calibration stays: it may have been published only once."""
        self._pitch = ExponentialAverage(PITCH_TIME)
        self._yaw, self._height = (
            ExponentialAverage(MOUNTING_TIME),
            ExponentialAverage(MOUNTING_TIME),
        )

    @property
    def calibrated_size(self) -> Size | None:
        return self._calibrated.size if self._calibrated else None

    def observe(self, sample: Sample) -> None:
        if (
            sample.stream in CAMERA_STREAMS
            and sample.mounting
            and sample.mounting != self._mounting
        ):
            self._mounting = sample.mounting
            self.reset()
        if isinstance(sample, Calibration) and not self._parameters.camera_calibration:
            intrinsics = Intrinsics.of(sample, rectified=self._parameters.camera_rectified)
            if intrinsics != self._calibrated:
                self._calibrated, self._seen = intrinsics, None
                self.reset()

    def notices(self) -> Sequence[str]:
        if self._calibrated and self._seen and not self._calibrated.through(self._seen[0]):
            sizes = (
                "{}x{}".format(*size) for size in (self._calibrated.size, self._seen[0].source)
            )
            return ["the calibration is for {}, not {}, and is not used".format(*sizes)]
        return ()

    def camera(self, intrinsics: Intrinsics) -> Camera:
        """The camera as last estimated, or as mounted."""
        mounted = self._mounted(intrinsics)
        return replace(
            mounted,
            pitch=self._pitch.value(mounted.pitch),
            yaw=self._yaw.value(mounted.yaw),
            height=self._height.value(mounted.height),
        )

    def update(self, stamp: Stamp, intrinsics: Intrinsics, detection: LaneDetection) -> Camera:
        """The camera as it stands in the frame that shows this lane."""
        self._learn(stamp, self._mounted(intrinsics), detection)
        return self.camera(intrinsics)

    def _mounted(self, intrinsics: Intrinsics) -> Camera:
        given = self._mounting
        return Camera(
            intrinsics,
            given.height or USUAL_HEIGHT,
            given.pitch,
            given.yaw,
            # Images are upright by now, even from a camera that is mounted on its side.
            math.remainder(given.roll, math.pi / 2),
            given.x,
            given.y,
            approximate=not (intrinsics.calibrated and given.height),
        )

    def _learn(self, stamp: Stamp, mounted: Camera, detection: LaneDetection) -> None:
        measured = bool(self._mounting.height)
        both = detection.left and detection.right
        if detection.vanishing is None:
            if measured:
                self._pitch.add(stamp, mounted.pitch, UNMARKED_WEIGHT)
            return
        pitch, yaw = angles_towards(mounted.intrinsics, detection.vanishing, mounted.roll)
        if self._parameters.camera_follows_road:
            # A measured mounting is better than a horizon that no lines confirm.
            doubtful = measured and (not both or abs(pitch - mounted.pitch) > MAX_SLOPE)
            weight = 1.0 if both and not doubtful else UNMARKED_WEIGHT
            self._pitch.add(stamp, mounted.pitch if doubtful else pitch, weight)
        if measured or not (detection.left and detection.right):
            return
        # In the long run a vehicle points along its lane, and lanes are of the usual width.
        self._learn_yaw(stamp, yaw + math.pi * mounted.faces_back, mounted.yaw)
        near = np.array([detection.left.pixels[0], detection.right.pixels[0]])
        left, right = replace(mounted, pitch=pitch, yaw=yaw).to_road(near)[:, 1]
        if left > right:
            height = mounted.height * USUAL_LANE_WIDTH / (left - right)
            self._height.add(stamp, min(max(height, HEIGHTS[0]), HEIGHTS[1]))

    def _learn_yaw(self, stamp: Stamp, yaw: float, mounted: float) -> None:
        """Geman-McClure weights: a road that points far from ahead is more likely a bend."""
        askew = math.remainder(yaw - mounted, math.tau)
        if math.isnan(self._yaw.value()):
            self._yaw.add(stamp, mounted, MOUNTED_YAW_WEIGHT)
        self._yaw.add(stamp, mounted + askew, (1 + (askew / USUAL_YAW) ** 2) ** -2)

    def intrinsics(self, viewport: Viewport) -> Intrinsics:
        if self._seen is None or self._seen[0] != viewport:
            calibrated = self._calibrated and self._calibrated.through(viewport)
            guessed = Intrinsics.guessed_in(viewport, self._parameters.camera_fov)
            self._seen = viewport, calibrated or guessed
        return self._seen[1]
