"""What estimators return. Each result mirrors the message of its name in msg/, field for field."""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from typing import ClassVar, NamedTuple

from road_context_ros.core.picture import Array
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.status import Status


class Label(IntEnum):
    """A class: 0 is UNKNOWN, and class n has the probability at index n - 1."""

    @property
    def text(self) -> str:
        return self.name.lower().removeprefix("level_")

    @classmethod
    def texts(cls) -> tuple[str, ...]:
        return tuple(label.text for label in cls if label)


class Road(Label):
    UNKNOWN = 0
    HIGHWAY = 1
    MAJOR = 2
    CITY = 3


class Level(Label):
    UNKNOWN = 0
    LEVEL_1 = 1
    LEVEL_2 = 2
    LEVEL_3 = 3


class Activity(Label):
    UNKNOWN = 0
    SAFE = 1
    TEXTING_RIGHT = 2
    PHONE_RIGHT = 3
    TEXTING_LEFT = 4
    PHONE_LEFT = 5
    RADIO = 6
    DRINKING = 7
    REACHING_BEHIND = 8
    HAIR_MAKEUP = 9
    TALKING = 10


class ObjectClass(Label):
    UNKNOWN = 0
    CAR = 1
    TRUCK = 2
    BUS = 3
    TWO_WHEELER = 4
    PERSON = 5
    TRAFFIC_LIGHT = 6


class Side(IntEnum):
    NONE = 0
    LEFT = 1
    RIGHT = 2


class Point(NamedTuple):
    x: float = math.nan
    y: float = math.nan
    z: float = 0.0


class Alert(IntEnum):
    NONE = 0
    NOTICE = 1
    WARNING = 2
    CRITICAL = 3


class AlertCause(IntEnum):
    NONE = 0
    LONG = 1
    REPEATED = 2


@dataclass(frozen=True, kw_only=True)
class Result:
    task: ClassVar[str]
    topic: ClassVar[str]
    stamp: Stamp
    frame_id: str = ""


@dataclass(frozen=True, kw_only=True)
class Judgement(Result):
    status: Status

    @property
    def reason(self) -> str:
        return self.status.reason


@dataclass(frozen=True, kw_only=True)
class Classified(Judgement):
    confidence: float
    probabilities: tuple[float, ...]

    @property
    def label(self) -> Label:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class RoadType(Classified):
    task = "road_type"
    topic = "road_context/road_type"
    road_type: Road
    sensors: tuple[str, ...]
    advised_speed: float

    @property
    def label(self) -> Road:
        return self.road_type


@dataclass(frozen=True, kw_only=True)
class NarrowingLevel(Classified):
    task = "narrowing"
    topic = "road_context/narrowing"
    level: Level
    cue_names: tuple[str, ...]
    cue_confidences: tuple[float, ...]
    free_width: float = math.nan
    approximate: bool = True
    latitude: float = math.nan
    longitude: float = math.nan

    @property
    def label(self) -> Level:
        return self.level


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
class Vehicles(Judgement):
    task = "vehicles"
    topic = "road_context/vehicles"
    image_width: int = 0
    image_height: int = 0
    approximate: bool = True
    vehicles: tuple[Vehicle, ...] = ()


@dataclass(frozen=True, kw_only=True)
class LaneEdge:
    confidence: float = 0.0
    points: tuple[Point, ...] = ()
    pixels: tuple[Point, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Lane(Judgement):
    task = "lane"
    topic = "road_context/lane"
    valid: bool = False
    image_width: int = 0
    image_height: int = 0
    left: LaneEdge = field(default_factory=LaneEdge)
    right: LaneEdge = field(default_factory=LaneEdge)
    offset: float = math.nan
    heading: float = math.nan
    curvature: float = math.nan
    width: float = math.nan
    steering_angle: float = math.nan
    path: tuple[Point, ...] = ()
    path_pixels: tuple[Point, ...] = ()
    lane_change: Side = Side.NONE
    departure_warning: Side = Side.NONE
    approximate: bool = True


@dataclass(frozen=True, kw_only=True)
class DriverState(Classified):
    task = "driver"
    topic = "road_context/driver_state"
    activity: Activity
    alert: Alert
    alert_cause: AlertCause
    time_distracted: float
    camera_unusable: bool
    activation: Array | None = field(default=None, compare=False, repr=False)
    """Where the model looked: a small uint8 grid over the picture. Not in the message."""

    @property
    def label(self) -> Activity:
        return self.activity


@dataclass(frozen=True, kw_only=True)
class Passage(Result):
    task = "passage"
    topic = "road_context/passage"
    lane_id: str
    run_id: str
    sequence: int
    start: Stamp
    end: Stamp
    confidence: float
    sensors: tuple[str, ...]
