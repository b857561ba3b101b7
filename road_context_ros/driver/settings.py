"""The driver task's parameters."""

from dataclasses import dataclass

from road_context_ros.camera.monitor import CameraSettings
from road_context_ros.core.parameters import parameter
from road_context_ros.driver.alert import AlertSettings


@dataclass(frozen=True, kw_only=True)
class DriverSettings(AlertSettings, CameraSettings):
    rate: float = parameter(30.0, "Most frames judged a second, in Hz.", limits=(1, 1000))
    smoothing: float = parameter(
        0.3, "Time constant that steadies the activity, in seconds.", limits=(0, 10)
    )
    right_hand_drive: bool = parameter(False, "The wheel is on the right of the car.")
