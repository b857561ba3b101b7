"""The narrowing task's result."""

import math
from dataclasses import dataclass

from road_context_ros.core.results.base import Classified, Label


class Level(Label):
    """How far snow narrows the road: 1 not at all, 3 too far to pass."""

    UNKNOWN = 0
    LEVEL_1 = 1
    LEVEL_2 = 2
    LEVEL_3 = 3


@dataclass(frozen=True, kw_only=True)
class NarrowingLevel(Classified):
    """The narrowing level, the free width, and where they were seen."""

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
