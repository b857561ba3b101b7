"""From drives to road segments, each with its history. The drives themselves are the road map."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import NamedTuple, TypeAlias

import numpy as np

from road_context_ros.core.geodesy import to_space
from road_context_ros.core.results import Level
from road_context_ros.core.types import Array
from road_context_ros.report.routes import Route

Place: TypeAlias = Sequence[float]

STEP, PIECE_STEPS = 10.0, 5
"""Drives are compared every 10 m, and a level holds for 50 m or more."""
SHORTEST = 15.0
"""A lone step is only where one drive began a little before another."""
SAME_ROAD = 15.0
"""Metres apart, sideways. Covers both directions of a street, and a receiver's error."""
SAME_HEADING = math.cos(math.radians(40))
CELL = 2 * math.hypot(SAME_ROAD, STEP)
# Across a longer gap in metres or seconds, the road in between is not known.
LONGEST_JUMP, LONGEST_SILENCE = 120.0, 10.0
SAME_VISIT = 120.0


class Visit(NamedTuple):
    """One drive's pass along a segment."""

    time: float
    drive: str
    level: Level
    free_width: float


@dataclass
class Segment:
    """A stretch of road with one history of visits."""

    line: list[Place]
    visits: list[Visit]
    """The newest first."""

    @property
    def latest(self) -> Visit:
        return self.visits[0]

    @property
    def length(self) -> float:
        return sum(math.dist(*pair) for pair in pairwise(self.line))

    @property
    def change(self) -> int:
        """Levels gained since the visit before."""
        return self.latest.level - self.visits[min(1, len(self.visits) - 1)].level

    @property
    def trend(self) -> str:
        if len(self.visits) == 1:
            return "seen once"
        return "steady" if not self.change else "worse" if self.change > 0 else "better"


def find_segments(tracks: Iterable[Route]) -> list[Segment]:
    """The most recently seen first."""
    roads = _Roads()
    for track in sorted((t for t in tracks if len(t.times)), key=lambda t: (t.times[0], t.drive)):
        for start, end, visit in _steps(track):
            roads.add(start, end, visit)
    runs: list[list[Segment]] = []
    for piece in roads.pieces:
        segment = Segment(piece.line, _visits(piece.sightings))
        if runs and _continues(runs[-1][-1], segment):
            runs[-1].append(segment)
        else:
            runs.append([segment])
    segments = (segment for segment in map(_joined, runs) if segment.length > SHORTEST)
    return sorted(segments, key=lambda segment: -segment.latest.time)


def clear_first(segments: Iterable[Segment]) -> list[Segment]:
    """The narrowed ones: by level, then those getting worse, then the longest."""
    narrowed = (segment for segment in segments if segment.latest.level > Level.LEVEL_1)
    return sorted(narrowed, key=lambda s: (-s.latest.level, -s.change, -s.length))


def _steps(track: Route) -> Iterator[tuple[Array, Array, Visit]]:
    """Cut the way into equal steps, so that waiting at a light counts no more than driving."""
    points = to_space(track.degrees)
    start, before = points[0], track.times[0]
    for point, time, level, width in zip(
        points, track.times.tolist(), track.levels, track.widths.tolist(), strict=True
    ):
        distance = math.dist(start, point)
        if distance > LONGEST_JUMP or abs(time - before) > LONGEST_SILENCE:
            start, distance = point, 0
        before = time
        stride = (point - start) * STEP / max(distance, STEP)
        for _ in range(int(distance / STEP)):
            yield start, (start := start + stride), Visit(time, track.drive, Level(level), width)


@dataclass
class _Piece:
    line: list[Place]
    sightings: list[Visit] = field(default_factory=list)


class _Step(NamedTuple):
    middle: Array
    heading: Array
    piece: _Piece


class _Roads:
    """The first drive along a road lays it out, and later ones are matched to it."""

    def __init__(self) -> None:
        self.pieces: list[_Piece] = []
        self._cells = defaultdict[tuple[int, ...], list[_Step]](list)

    def add(self, start: Array, end: Array, sighting: Visit) -> None:
        middle, heading = (start + end) / 2, (end - start) / STEP
        if (piece := self._match(middle, heading)) is None:
            line = self.pieces[-1].line if self.pieces else None
            if not line or line[-1] != start.tolist() or len(line) > PIECE_STEPS:
                self.pieces.append(_Piece([start.tolist()]))
            piece = self.pieces[-1]
            piece.line.append(end.tolist())
            self._cells[tuple(map(int, middle // CELL))].append(_Step(middle, heading, piece))
        piece.sightings.append(sighting)

    def _match(self, middle: Array, heading: Array) -> _Piece | None:
        nearest, found = SAME_ROAD, None
        for cell in product(*((low, low + 1) for low in map(int, (middle - CELL / 2) // CELL))):
            for step in self._cells.get(cell, ()):
                distance = math.dist(middle, step.middle)
                abreast = abs((middle - step.middle) @ step.heading) < 0.7 * STEP
                if distance < nearest and abreast and abs(heading @ step.heading) > SAME_HEADING:
                    nearest, found = distance, step.piece
        return found


def _visits(sightings: Sequence[Visit]) -> list[Visit]:
    passes: list[list[Visit]] = []
    for sighting in sorted(sightings, key=lambda sighting: -sighting.time):
        if passes and passes[-1][-1].time - sighting.time <= SAME_VISIT:
            passes[-1].append(sighting)
        else:
            passes.append([sighting])
    return list(map(_typical, passes))


def _typical(visits: Sequence[Visit]) -> Visit:
    level = statistics.median_high(visit.level for visit in visits)
    widths = [v.free_width for v in visits if v.level is level and not math.isnan(v.free_width)]
    width = float(np.median(widths)) if widths else math.nan
    return max(visits, key=lambda visit: visit.time)._replace(level=level, free_width=width)


def _continues(first: Segment, second: Segment) -> bool:
    """They meet, and their last two visits tell the same story."""
    stories = [[(v.drive, v.level) for v in segment.visits[:2]] for segment in (first, second)]
    return first.line[-1] == second.line[0] and stories[0] == stories[1]


def _joined(run: Sequence[Segment]) -> Segment:
    visits = []
    for parts in zip(*(part.visits for part in run), strict=False):
        if len({part.drive for part in parts}) > 1:
            break  # Before this, the parts have different histories.
        visits.append(_typical(parts))
    return Segment([run[0].line[0], *(place for part in run for place in part.line[1:])], visits)
