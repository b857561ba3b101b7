"""Where a sensor is on the vehicle."""

from typing import NamedTuple


class Mounting(NamedTuple):
    """A sensor's pose in the base frame, with x out of its face. Metres, and REP 103's radians."""

    x: float = 0.0
    y: float = 0.0
    height: float = 0.0
    """Above the road. 0 where it is not known."""
    roll: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0


CAMERA_MOUNTING = {f"camera_{name}": name for name in Mounting._fields}
RADAR_MOUNTING = {f"radar_{name}": name for name in ("x", "y", "yaw")}
MOUNTING_PARAMETERS = CAMERA_MOUNTING | RADAR_MOUNTING
"""The parameters that override TF, and the field that each sets."""
