"""The road_type task's parameters."""

from dataclasses import dataclass

from road_context_ros.camera.monitor import CameraSettings
from road_context_ros.core.parameters import parameter
from road_context_ros.io.radar_targets import RadarOptions
from road_context_ros.road_type.advice import AdviceSettings


@dataclass(frozen=True, kw_only=True)
class RoadTypeSettings(RadarOptions, AdviceSettings, CameraSettings):
    smoothing: float = parameter(
        1.5, "Time constant that steadies the road type, in seconds.", limits=(0, 60)
    )
    radar_age: float = parameter(
        0.3, "Most seconds between a frame and the scan fused with it.", limits=(0, 10)
    )
