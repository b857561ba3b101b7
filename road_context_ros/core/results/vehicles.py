"""The vehicles task's results."""

import math
from dataclasses import dataclass, field

from road_context_ros.core.results.base import Label, Point, StatusResult

UNKNOWN_POINT, UNKNOWN_COVARIANCE = Point(), (math.nan,) * 3


class ObjectClass(Label):
    UNKNOWN = 0
    CAR = 1
    TRUCK = 2
    BUS = 3
    TWO_WHEELER = 4
    PERSON = 5
    TRAFFIC_LIGHT = 6


FOOTPRINTS = {
    ObjectClass.UNKNOWN: (1.0, 1.0),
    ObjectClass.CAR: (4.4, 1.8),
    ObjectClass.TRUCK: (8.0, 2.5),
    ObjectClass.BUS: (12.0, 2.5),
    ObjectClass.TWO_WHEELER: (2.0, 0.7),
    ObjectClass.PERSON: (0.6, 0.6),
}
"""The usual length and width in metres, of the classes that stand on the road."""


@dataclass(frozen=True, kw_only=True)
class Vehicle:
    """One road user. msg/Vehicle.msg and msg/Track.msg describe the fields."""

    track_id: int
    object_class: ObjectClass
    score: float
    box: tuple[float, ...]
    position: Point = field(default_factory=Point)
    width: float = math.nan
    height: float = math.nan
    closing_speed: float = math.nan
    time_to_collision: float = math.nan
    # Only Track.msg has room for the rest.
    covariance: tuple[float, ...] = field(default=UNKNOWN_COVARIANCE, compare=False)
    velocity: Point = field(default=UNKNOWN_POINT, compare=False)
    velocity_covariance: tuple[float, ...] = field(default=UNKNOWN_COVARIANCE, compare=False)
    ground_velocity: Point = field(default=UNKNOWN_POINT, compare=False)
    acceleration: float = field(default=math.nan, compare=False)
    acceleration_variance: float = field(default=math.nan, compare=False)
    length: float = field(default=math.nan, compare=False)
    facing: float = field(default=0.0, compare=False)
    age: float = field(default=0.0, compare=False)
    radar: bool = field(default=False, compare=False)

    @property
    def label(self) -> ObjectClass:
        return self.object_class

    @property
    def distance(self) -> float:
        """Metres over the road from the base frame's origin to its near side."""
        return math.hypot(self.position.x, self.position.y)


@dataclass(frozen=True, kw_only=True)
class Vehicles(StatusResult):
    """The road users in one image."""

    task = "vehicles"
    topic = "road_context/vehicles"
    image_width: int = 0
    image_height: int = 0
    approximate: bool = True
    vehicles: tuple[Vehicle, ...] = ()
    # Not in Vehicles.msg.
    image_frame_id: str = field(default="", compare=False)
    sensors: tuple[str, ...] = field(default=(), compare=False)
    camera_position: Point = field(default=UNKNOWN_POINT, compare=False)
    speed: float = field(default=math.nan, compare=False)
    yaw_rate: float = field(default=math.nan, compare=False)


@dataclass(frozen=True, kw_only=True)
class Tracks(StatusResult):
    """A Vehicles result for planners: those that stand on the road, with their whole motion."""

    task = "vehicles"
    topic = "road_context/tracks"
    secondary = True
    approximate: bool = True
    sensors: tuple[str, ...] = ()
    camera_position: Point = UNKNOWN_POINT
    speed: float = math.nan
    yaw_rate: float = math.nan
    tracks: tuple[Vehicle, ...] = ()

    @classmethod
    def of(cls, result: Vehicles) -> "Tracks":
        return cls(
            stamp=result.stamp,
            frame_id=result.frame_id,
            status=result.status,
            approximate=result.approximate,
            sensors=result.sensors,
            camera_position=result.camera_position,
            speed=result.speed,
            yaw_rate=result.yaw_rate,
            tracks=tuple(v for v in result.vehicles if math.isfinite(v.position.x)),
        )
