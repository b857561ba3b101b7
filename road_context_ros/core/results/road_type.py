"""The road_type task's result."""

from dataclasses import dataclass

from road_context_ros.core.results.base import Classified, Label


class Road(Label):
    """The road types."""

    UNKNOWN = 0
    HIGHWAY = 1
    MAJOR = 2
    CITY = 3


@dataclass(frozen=True, kw_only=True)
class RoadType(Classified):
    """The road type, and the speed that is advised for it."""

    task = "road_type"
    topic = "road_context/road_type"
    road_type: Road
    sensors: tuple[str, ...]
    advised_speed: float

    @property
    def label(self) -> Road:
        return self.road_type
