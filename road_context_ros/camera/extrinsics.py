"""The front camera's parameters. Tasks share them, so users name them with no task in front."""

from dataclasses import dataclass

from road_context_ros.core.mounting import CAMERA_MOUNTING, Mounting
from road_context_ros.core.parameters import Parameters, parameter


@dataclass(frozen=True, kw_only=True)
class CameraParameters(Parameters):
    """The mounting, for what /tf_static does not give or gives wrongly, and the lens."""

    base_frame: str = parameter("base_link", "The frame of metres, angles and markers.")
    camera_height: float = parameter(
        0.0,
        "Metres from the road up to the lens. With 0, the height, pitch and yaw are estimated.",
        limits=(0, 20),
    )
    camera_x: float = parameter(
        0.0, "Metres that the lens is ahead of the base frame.", limits=(-30, 30)
    )
    camera_y: float = parameter(
        0.0, "Metres that the lens is left of the base frame.", limits=(-10, 10)
    )
    camera_pitch: float = parameter(0.0, "Radians that the camera looks down.", limits=(-0.8, 1.2))
    camera_yaw: float = parameter(
        0.0, "Radians that the camera looks left: 3.14 looks back.", limits=(-6.3, 6.3)
    )
    camera_roll: float = parameter(
        0.0,
        "Radians that the camera is turned clockwise, seen from behind: 3.14 is upside down.",
        limits=(-6.3, 6.3),
    )
    camera_follows_road: bool = parameter(
        True, "Correct the pitch from the road's horizon, over slopes and under braking."
    )
    camera_calibration: str = parameter(
        "", "A camera_calibration YAML file, to use in place of CameraInfo."
    )
    camera_rectified: bool = parameter(
        False, "The pictures are image_rect, so CameraInfo's P holds."
    )
    camera_fov: float = parameter(
        0.0, "Radians seen across, for a camera with no calibration. 0 guesses.", limits=(0, 3)
    )

    @property
    def mounting(self) -> Mounting:
        return Mounting(**{field: getattr(self, name) for name, field in CAMERA_MOUNTING.items()})
