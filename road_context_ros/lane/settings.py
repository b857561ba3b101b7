"""The lane task's parameters."""

from dataclasses import dataclass

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.monitor import CameraSettings
from road_context_ros.core.parameters import parameter


@dataclass(frozen=True, kw_only=True)
class LaneSettings(CameraSettings, CameraParameters):
    """The vehicle, and how readily a lane is believed and a departure is warned of."""

    rate: float = parameter(1000.0, "Most frames judged a second, in Hz.", limits=(0.1, 1000))
    min_confidence: float = parameter(0.15, "The confidence that an edge needs.", limits=(0, 1))
    smoothing: float = parameter(
        0.3, "Time constant that steadies heading and curvature, in seconds.", limits=(0, 10)
    )
    wheelbase: float = parameter(2.7, "Metres between the axles.", limits=(0.05, 20))
    look_ahead: float = parameter(
        12.0, "Metres to the point of the lane that the steering aims at.", limits=(0.2, 100)
    )
    vehicle_width: float = parameter(1.8, "Metres across the wheels.", limits=(0.05, 5))
    warning_time: float = parameter(
        0.7, "Seconds before a wheel reaches an edge that the warning starts.", limits=(0, 5)
    )
    min_speed: float = parameter(
        5.5, "The speed below which no departure is warned of, in m/s.", limits=(0, 100)
    )
