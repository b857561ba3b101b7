"""What one frame says of the driver's distraction, from the activity and from the face."""

import math
from typing import NamedTuple

from road_context_ros.core.results import Activity, AlertCause, DriverAttention, Side
from road_context_ros.driver.settings import AlertSettings

MAX_LOOK_UP = math.radians(35)
MIN_PHONE = 0.7
TURNING_YAW_RATE = 0.12
"""In rad/s. A motorway's bends stay under it."""
JUNCTION_WEIGHT = 0.5


class Distraction(NamedTuple):
    weight: float = 0.0
    """Weighted seconds for each second."""
    cause: AlertCause = AlertCause.NONE
    """LONG for any activity."""
    side: Side = Side.NONE
    """Of a level look to one side, as at a mirror or into a junction."""


def from_activity(activity: Activity, settings: AlertSettings) -> Distraction:
    return Distraction(settings.weight(activity), AlertCause.LONG)


def from_phone(face: DriverAttention, settings: AlertSettings) -> Distraction:
    return Distraction(settings.weight_phone * (face.phone > MIN_PHONE), AlertCause.PHONE)


def from_pose(
    face: DriverAttention, speed: float, yaw_rate: float, settings: AlertSettings
) -> Distraction:
    """Away is outside an ellipse round the usual pose."""
    left, down = face.yaw - face.usual_yaw, face.pitch - face.usual_pitch
    across = abs(left) / math.radians(settings.away_yaw_degrees)
    upright = down / math.radians(settings.away_pitch_degrees) if down > 0 else -down / MAX_LOOK_UP
    if not math.hypot(across, upright) > 1:
        return Distraction()
    if upright > min(across, 1):
        return Distraction(settings.weight_looking_away, AlertCause.LOOKING_AWAY)
    side = Side.LEFT if left > 0 else Side.RIGHT
    share = (
        0
        if yaw_rate > TURNING_YAW_RATE
        else JUNCTION_WEIGHT
        if speed < settings.junction_speed
        else 1
    )
    return Distraction(share * settings.weight_looking_away, AlertCause.LOOKING_AWAY, side)
