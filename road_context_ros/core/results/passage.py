"""The passage task's result."""

from dataclasses import dataclass

from road_context_ros.core.results.base import Result
from road_context_ros.core.stamps import Stamp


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
