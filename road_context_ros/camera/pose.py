"""Where the camera stands over the road, from its parameters and from what it sees."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from road_context_ros.camera.calibration_files import read_calibration
from road_context_ros.camera.extrinsics import Mounting
from road_context_ros.camera.intrinsics import Lens
from road_context_ros.camera.lane_detection import LaneFinder, Sight
from road_context_ros.camera.lane_detector import LineFinder
from road_context_ros.camera.projection import Camera, angles_towards
from road_context_ros.core.errors import InputError, blaming
from road_context_ros.core.filters import Average
from road_context_ros.core.results import Lane
from road_context_ros.core.samples import Calibration, Frame, Sample
from road_context_ros.core.types import Size
from road_context_ros.inference.model_folder import Model
from road_context_ros.inference.runtime import Runtime

USUAL_HEIGHT = 1.4
USUAL_LANE_WIDTH = 3.5
HEIGHTS = (0.8, 3.2)
# Seconds. Pitch changes with each bump; the mounting does not change at all.
PITCH_TIME, MOUNTING_TIME = 0.15, 60.0
UNMARKED_WEIGHT = 0.05
"""What a horizon counts for when no two lines meet on it."""
MOST_SLOPE = math.radians(5)
"""A measured mounting is corrected by no more."""


def default_finder(runtime: Runtime) -> LineFinder:
    return LineFinder(Model.load(Lane.task), runtime)


class Surveyor:
    """Each task that gives metres has one. With the default finder they share its work."""

    def __init__(self, mounting: Mounting, finder: LaneFinder) -> None:
        self._mounting, self._finder = mounting, finder
        self._calibrated: Lens | None = None
        self._lens: Lens | None = None
        if mounting.camera_calibration:
            path = Path(mounting.camera_calibration).expanduser()
            calibration = read_calibration(path)
            with blaming(path):
                self._calibrated = Lens.of(calibration, rectified=mounting.camera_rectified)
                if self._calibrated is None:
                    raise InputError("the camera matrix is zeros")
        self.reset()

    def reset(self) -> None:
        """The calibration stays: it may have been published only once."""
        self._finder.reset()
        self._pitch = Average(PITCH_TIME)
        self._yaw, self._height = Average(MOUNTING_TIME), Average(MOUNTING_TIME)

    def observe(self, sample: Sample) -> None:
        if isinstance(sample, Calibration) and not self._mounting.camera_calibration:
            lens = Lens.of(sample, rectified=self._mounting.camera_rectified)
            if lens != self._calibrated:
                self._calibrated, self._lens = lens, None
                self.reset()

    def notices(self) -> Sequence[str]:
        if self._calibrated and self._lens and not self._calibrated.resized(self._lens.size):
            sizes = ("{}x{}".format(*lens.size) for lens in (self._calibrated, self._lens))
            return ["the calibration is for {}, not {}, and is not used".format(*sizes)]
        return ()

    def survey(self, frame: Frame) -> tuple[Camera, Sight]:
        """The camera as it stands in this frame, and the lane that it sees."""
        given, lens = self._mounting, self._lens_for(frame.picture.size)
        sight = self._finder.find(frame.picture, lens, frame.time)
        camera = Camera(
            lens,
            given.camera_height or USUAL_HEIGHT,
            given.camera_pitch,
            given.camera_yaw,
            given.camera_roll,
            given.camera_x,
            given.camera_y,
            approximate=not (lens.calibrated and given.camera_height),
        )
        self._learn(frame, camera, sight)
        return replace(
            camera,
            pitch=self._pitch.value(camera.pitch),
            yaw=self._yaw.value(camera.yaw),
            height=self._height.value(camera.height),
        ), sight

    def _learn(self, frame: Frame, mounted: Camera, sight: Sight) -> None:
        measured = bool(self._mounting.camera_height)
        both = sight.left and sight.right
        if sight.vanishing is None:
            if measured:
                self._pitch.add(frame.time, mounted.pitch, UNMARKED_WEIGHT)
            return
        pitch, yaw = angles_towards(mounted.lens, sight.vanishing, mounted.roll)
        if self._mounting.camera_follows_road:
            # A measured mounting is better than a horizon that no lines confirm.
            doubtful = measured and (not both or abs(pitch - mounted.pitch) > MOST_SLOPE)
            weight = 1.0 if both and not doubtful else UNMARKED_WEIGHT
            self._pitch.add(frame.time, mounted.pitch if doubtful else pitch, weight)
        if measured or not (sight.left and sight.right):
            return
        # In the long run a vehicle points along its lane, and lanes are of the usual width.
        self._yaw.add(frame.time, yaw)
        near = np.array([sight.left.pixels[0], sight.right.pixels[0]])
        left, right = replace(mounted, pitch=pitch, yaw=yaw).to_road(near)[:, 1]
        if left > right:
            height = mounted.height * USUAL_LANE_WIDTH / (left - right)
            self._height.add(frame.time, min(max(height, HEIGHTS[0]), HEIGHTS[1]))

    def _lens_for(self, size: Size) -> Lens:
        if self._lens is None or self._lens.size != size:
            calibrated = self._calibrated and self._calibrated.resized(size)
            self._lens = calibrated or Lens.guessed(size, self._mounting.camera_fov)
        return self._lens
