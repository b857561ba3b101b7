"""The lane task's result."""

import math
from dataclasses import dataclass, field

from road_context_ros.core.results.base import Point, Side, StatusResult


@dataclass(frozen=True, kw_only=True)
class LaneEdge:
    """One of the ego lane's edges, in metres and in pixels."""

    confidence: float = 0.0
    points: tuple[Point, ...] = ()
    pixels: tuple[Point, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Lane(StatusResult):
    """The ego lane, our place in it, and the steering that follows it."""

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
