"""Following the lane over time: steadying it, and noticing when the vehicle leaves it."""

from collections.abc import Mapping

from road_context_ros.camera.pose import USUAL_LANE_WIDTH
from road_context_ros.core.filters import ExponentialAverage, LinearTrend
from road_context_ros.core.results import Side
from road_context_ros.core.stamps import SECOND, Stamp, seconds
from road_context_ros.core.types import Array
from road_context_ros.lane.geometry import SIGNS, LaneGeometry

# Seconds.
OFFSET_TIME, WIDTH_TIME = 0.3, 2.0
LOST_AFTER = 1 * SECOND
SETTLED_AFTER = 7 * SECOND // 10
CHANGE_SHOWN = 1 * SECOND
MAX_WIDTH_CHANGE = 0.25
"""A pair of edges further than this share from the lane's width has a stray one in it."""
STRAY_FOR = SECOND
INSIDE = 0.1
"""A lane change is complete this share of the width inside the new lane."""
MIN_DRIFT, MAX_DRIFT = 0.2, 1.5
"""Metres a second."""
OVER_THE_LINE, LEAP = 0.25, 0.25
"""Metres."""
MAX_HEADING = 0.15
"""Radians. A lane that seems further askew is a bend whose start the camera does not see."""


class LaneFollower:
    def __init__(self, smoothing: float) -> None:
        self._smoothing = smoothing
        self._forget()

    def _forget(self) -> None:
        self._geometry: LaneGeometry | None = None
        self._offset, self._width = LinearTrend(OFFSET_TIME), ExponentialAverage(WIDTH_TIME)
        self._heading, self._curvature = (
            ExponentialAverage(self._smoothing),
            ExponentialAverage(self._smoothing),
        )
        self._unsettled = self._seen = self._paired = 0
        self._crossed = 0
        """Lines crossed to the left since the vehicle was last well inside a lane."""
        self._changes: tuple[Stamp, Side] = (0, Side.NONE)

    def step(self, stamp: Stamp, edges: Mapping[Side, Array]) -> tuple[LaneGeometry, list[Side]]:
        """The lane, and which of the `edges` belong to it."""
        if self._geometry and stamp - self._seen > LOST_AFTER:
            self._forget()
        width = self._width.value(USUAL_LANE_WIDTH)
        found = LaneGeometry.fitted(edges, width)
        if len(edges) == 2:
            if self._geometry is None or abs(found.width / width - 1) < MAX_WIDTH_CHANGE:
                self._paired = stamp
            elif stamp - self._paired < STRAY_FOR:
                last = self._geometry
                side = min(edges, key=lambda side: _apart(found.edge(side), last))
                edges = {side: edges[side]}
                found = LaneGeometry.fitted(edges, width)
            else:
                self._width, self._paired = ExponentialAverage(WIDTH_TIME), stamp
        if len(edges) == 2:
            width = self._width.add(stamp, found.width)
        self._move(stamp, found, width)
        self._seen = stamp
        self._geometry = LaneGeometry(
            self._offset.value,
            self._heading.add(stamp, found.heading),
            self._curvature.add(stamp, found.curvature),
            width,
        )
        return self._geometry, list(edges)

    def _move(self, stamp: Stamp, found: LaneGeometry, width: float) -> None:
        offset, last = found.offset, self._geometry
        jump = offset - last.offset if last else 0.0
        if last and min(abs(offset), abs(last.offset)) > 0.3 * width and abs(jump) > width / 2:
            if self._crossed or self._is_settled():
                self._crossed += 1 if jump < 0 else -1
            self._offset.shift(jump)
        elif abs(jump) > LEAP + MAX_DRIFT * seconds(stamp - self._seen):
            self._offset.shift(jump)  # Other lines were taken: the vehicle did not leap.
            self._unsettled = stamp
        if not last or abs(found.heading) > MAX_HEADING:
            self._unsettled = stamp
        self._offset.add(stamp, offset)
        if self._crossed and abs(offset) < (0.5 - INSIDE) * width:
            self._changes = (stamp, Side.LEFT if self._crossed > 0 else Side.RIGHT)
            self._crossed = 0

    def _is_settled(self) -> bool:
        return self._seen - self._unsettled >= SETTLED_AFTER

    def lane_change(self, stamp: Stamp) -> Side:
        when, side = self._changes
        return side if stamp - when < CHANGE_SHOWN else Side.NONE

    def is_leaving(self, side: Side, vehicle_width: float, within: float) -> bool:
        """Whether a wheel is over that edge and not coming back, or will be `within` seconds."""
        if self._geometry is None or not self._is_settled():
            return False
        drift = SIGNS[side] * self._offset.rate
        room = SIGNS[side] * self._geometry.edge(side) - vehicle_width / 2
        if drift > MIN_DRIFT:
            return room < max(drift - self._offset.slope_error, 0) * within
        return drift > -MIN_DRIFT / 2 and room < -OVER_THE_LINE


def _apart(y: float, geometry: LaneGeometry) -> float:
    return min(abs(y - geometry.edge(side)) for side in SIGNS)
