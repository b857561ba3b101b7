"""The vehicles task's result."""

import math
from dataclasses import dataclass, field

from road_context_ros.core.results.base import Label, Point, StatusResult


class ObjectClass(Label):
    UNKNOWN = 0
    CAR = 1
    TRUCK = 2
    BUS = 3
    TWO_WHEELER = 4
    PERSON = 5
    TRAFFIC_LIGHT = 6


@dataclass(frozen=True, kw_only=True)
class Vehicle:
    track_id: int
    object_class: ObjectClass
    score: float
    box: tuple[float, ...]
    position: Point = field(default_factory=Point)
    width: float = math.nan
    height: float = math.nan
    closing_speed: float = math.nan
    time_to_collision: float = math.nan

    @property
    def label(self) -> ObjectClass:
        return self.object_class


@dataclass(frozen=True, kw_only=True)
class Vehicles(StatusResult):
    task = "vehicles"
    topic = "road_context/vehicles"
    image_width: int = 0
    image_height: int = 0
    approximate: bool = True
    vehicles: tuple[Vehicle, ...] = ()
