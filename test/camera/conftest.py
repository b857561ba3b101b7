"""Drives whose geometry is known, through a real camera's tilt and distortion."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import pytest

from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.camera.projection import Camera
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Road
from road_context_ros.core.samples import Calibration, Frame
from road_context_ros.core.streams import FRONT, FRONT_INFO
from road_context_ros.registry import Configuration
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose

WIDE = (1100, 660)


@dataclass(frozen=True)
class Rig:
    size: tuple = (800, 450)
    height: float = 1.4
    pitch: float = 0.0
    yaw: float = 0.0
    roll: float = 0.0
    distortion: tuple = ()
    focal: float = 640.0

    @cached_property
    def _sources(self):
        """For each pixel, where a wider, level pinhole sees the same ray."""
        intrinsics = Intrinsics(
            self.size, (self.focal,) * 2, tuple(np.divide(self.size, 2)), self.distortion
        )
        camera = Camera(intrinsics, self.height, self.pitch, self.yaw, self.roll)
        pixels = np.mgrid[: self.size[1], : self.size[0]][::-1].reshape(2, -1).T
        rays = camera.directions(pixels.astype(float))
        level = np.divide(WIDE, 2) - 640 * rays[:, 1:] / rays[:, :1]
        return level.reshape(*self.size[::-1], 2).astype(np.float32)

    def frame(self, time, road=Road.HIGHWAY, gap=60.0, **pose):
        pose = replace(Pose(**pose), height=self.height, focal=640 / WIDE[0], horizon=0.5)
        level = stage_road(Scene(road, seed=3), 20 * time, WIDE, pose, gap).pixels
        bgr = cv2.remap(level, self._sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return Frame(stream=FRONT, stamp=round(time * 1e9), image=CameraImage.of(bgr))

    def calibration(self):
        (cx, cy), focal = np.divide(self.size, 2), self.focal
        matrix = np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1]])
        return Calibration(
            stream=FRONT_INFO,
            stamp=0,
            window=(0, 0, *self.size),
            matrix=matrix,
            projection=matrix,
            model="plumb_bob",
            distortion=self.distortion,
        )

    def estimator(self, task, *, mounted=True, calibrated=True, **values):
        names = ("height", "pitch", "yaw", "roll") if mounted else ()
        values |= {f"camera_{name}": getattr(self, name) for name in names}
        configuration = Configuration(values)
        shared = configuration.shared()
        if calibrated:
            shared.front_camera.observe(self.calibration())
        return configuration.runner(task, shared).estimator


@pytest.fixture(scope="session")
def rigs():
    return {
        "level": Rig(),
        "askew": Rig(pitch=0.06, yaw=-0.04, roll=0.03, distortion=(-0.2, 0.03, 0.0, 0.0, 0.0)),
        "lorry": Rig((640, 480), height=2.5, pitch=0.12),
        "wide": Rig((1000, 300), height=1.65),
    }
