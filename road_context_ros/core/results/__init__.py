"""What estimators return. Each result mirrors the message of its name in msg/, field for field."""

from road_context_ros.core.results.attention import DriverAttention
from road_context_ros.core.results.base import Classified, Label, Point, Result, Side, StatusResult
from road_context_ros.core.results.collision import CollisionLevel, CollisionWarning
from road_context_ros.core.results.driver import Activity, Alert, AlertCause, DriverState
from road_context_ros.core.results.lane import Lane, LaneEdge
from road_context_ros.core.results.narrowing import Level, NarrowingLevel
from road_context_ros.core.results.passage import LaneCounts, Passage, SensorStatus
from road_context_ros.core.results.road_type import Road, RoadType
from road_context_ros.core.results.vehicles import ObjectClass, Tracks, Vehicle, Vehicles

__all__ = [
    "Activity",
    "Alert",
    "AlertCause",
    "Classified",
    "CollisionLevel",
    "CollisionWarning",
    "DriverAttention",
    "DriverState",
    "Label",
    "Lane",
    "LaneCounts",
    "LaneEdge",
    "Level",
    "NarrowingLevel",
    "ObjectClass",
    "Passage",
    "Point",
    "Result",
    "Road",
    "RoadType",
    "SensorStatus",
    "Side",
    "StatusResult",
    "Tracks",
    "Vehicle",
    "Vehicles",
]
