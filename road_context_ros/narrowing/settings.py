"""The narrowing task's parameters."""

from dataclasses import dataclass

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.monitor import CameraSettings
from road_context_ros.core.parameters import parameter


@dataclass(frozen=True, kw_only=True)
class NarrowingSettings(CameraSettings, CameraParameters):
    smoothing: float = parameter(
        1.5, "Time constant that steadies the level and the width, in seconds.", limits=(0, 60)
    )
    fix_age: float = parameter(
        2.0, "Most seconds between a frame and the position given with it.", limits=(0, 600)
    )
