"""The passage task's results."""

from dataclasses import dataclass
from enum import IntEnum

from road_context_ros.core.results.base import Result, StatusResult
from road_context_ros.core.stamps import Stamp


@dataclass(frozen=True, kw_only=True)
class Passage(Result):
    """One vehicle has passed through a lane."""

    task = "passage"
    topic = "road_context/passage"
    lane_id: str
    run_id: str
    sequence: int
    start: Stamp
    end: Stamp
    confidence: float
    sensors: tuple[str, ...]


class SensorStatus(IntEnum):
    """Whether one of a lane's sensors is in use. Journals store these numbers."""

    NONE = 0
    OK = 1
    QUIET = 2
    SILENT = 3
    LEFT_OUT = 4


@dataclass(frozen=True, kw_only=True)
class LaneCounts(StatusResult):
    """A lane's state, its total, and the last interval that has ended."""

    task = "passage"
    topic = "road_context/lane_counts"
    secondary = True
    lane_id: str
    run_id: str
    occupied: bool
    total: int
    current_count: int
    sensor_states: tuple[int, ...]
    sensor_statuses: tuple[int, ...]
    camera_region: tuple[float, ...]
    interval_sequence: int
    interval_start: Stamp
    interval_length: float
    interval_count: int
    interval_occupancy: float
    interval_watched: float
    interval_silent: tuple[float, ...]
    interval_left_out: tuple[float, ...]
