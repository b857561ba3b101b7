"""The attention task's result."""

import math
from dataclasses import dataclass

from road_context_ros.core.results.base import StatusResult
from road_context_ros.core.status import Status

NOWHERE = (math.nan,) * 4


def attention_reason(status: Status) -> str:
    return "no face is seen" if status is Status.UNCERTAIN else status.reason


@dataclass(frozen=True, kw_only=True)
class DriverAttention(StatusResult):
    """The driver's head, eyes and phone. msg/DriverAttention.msg has the units and signs."""

    task = "attention"
    topic = "road_context/attention"
    face: tuple[float, ...] = NOWHERE
    eyes: tuple[float, ...] = NOWHERE
    yaw: float = math.nan
    pitch: float = math.nan
    roll: float = math.nan
    usual_yaw: float = math.nan
    usual_pitch: float = math.nan
    angle_from_usual: float = math.nan
    eyes_closed: float = math.nan
    yawning: float = math.nan
    phone: float = math.nan
    perclos: float = math.nan

    @property
    def reason(self) -> str:
        return attention_reason(self.status)
