"""The vehicles task's parameters."""

from dataclasses import dataclass

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.monitor import CameraSettings
from road_context_ros.core.parameters import parameter


@dataclass(frozen=True, kw_only=True)
class VehiclesSettings(CameraSettings, CameraParameters):
    rate: float = parameter(1000.0, "Most frames judged a second, in Hz.", limits=(0.1, 1000))
    min_score: float = parameter(0.4, "The score that starts a track.", limits=(0.05, 1))
    memory: float = parameter(1.0, "Seconds that a hidden object keeps its id.", limits=(0, 10))
