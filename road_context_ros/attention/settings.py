"""The attention task's parameters."""

from dataclasses import dataclass

from road_context_ros.camera.monitor import CameraSettings
from road_context_ros.core.parameters import parameter


@dataclass(frozen=True, kw_only=True)
class AttentionSettings(CameraSettings):
    rate: float = parameter(30.0, "Most frames judged a second, in Hz.", limits=(1, 1000))
    driver_side: str = parameter(
        "auto",
        "Which face in the picture is the driver's. auto takes the largest and most central.",
        choices=("auto", "left", "right"),
    )
    learning_time: float = parameter(
        10.0, "Seconds in one pose, while moving, that make it the usual pose.", limits=(1, 120)
    )
    moving_speed: float = parameter(
        2.0, "Known speed, in m/s, below which the usual pose is not learned.", limits=(0, 100)
    )
