"""The collision task's result."""

import math
from dataclasses import dataclass
from enum import IntEnum

from road_context_ros.core.results.base import StatusResult
from road_context_ros.core.results.vehicles import ObjectClass


class CollisionLevel(IntEnum):
    NONE = 0
    WARNING = 1
    CRITICAL = 2


@dataclass(frozen=True, kw_only=True)
class CollisionWarning(StatusResult):
    """The road user in our path, if one is seen. msg/CollisionWarning.msg describes the fields."""

    task = "collision"
    topic = "road_context/collision"
    level: CollisionLevel = CollisionLevel.NONE
    track_id: int = 0
    object_class: ObjectClass = ObjectClass.UNKNOWN
    distance: float = math.nan
    closing_speed: float = math.nan
    time_to_collision: float = math.nan
    time_headway: float = math.nan
    required_deceleration: float = math.nan
    approximate: bool = True
    sensors: tuple[str, ...] = ()
