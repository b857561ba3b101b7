"""The departure warning: by time to line crossing, and once for each departure."""

import math
from collections.abc import Callable

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Side
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.lane.following import LaneTrack
from road_context_ros.lane.geometry import OPPOSITE, SIGNS, RoadEdge
from road_context_ros.lane.settings import LaneSettings

MIN_DRIFT = 0.2
"""Metres a second."""
OVER_THE_LINE = 0.25
"""Metres by which a wheel must be over an edge, where it does not drift outwards."""
CLEAR = 0.1
"""Hysteresis: metres by which a wheel must be back inside before it can leave again."""
MIN_CONFIDENCE, MIN_TOTAL = 0.25, 0.6
"""The confidence that a warning needs: of its edge, and of the lane's edges together."""
SHARP_BEND = 1 / 100
"""1/m. A bend that starts ahead is extended back to the vehicle, and so seems to be cut."""
HEADING_ERROR = 0.05
"""Radians."""
MIN_SHOWN = SECOND // 2
PAINT_LASTS = 2 * SECOND
"""Paint that was seen counts for this long, so that the gaps between dashes do."""
NEAR = 0.3
"""Metres from a wheel within which paint is looked for, as it is on a side that is drifted to."""
LOOK_AGAIN = SECOND // 12
INDICATOR_LASTS = 10 * SECOND
"""An indicator is taken as off this long after its last message, in case its publisher died."""
INDICATOR_LINGERS = 2 * SECOND
"""It counts this long after it goes off: a lamp blinks, and a tap on the stalk is brief."""


class Indicator:
    """Until when the driver means to leave the lane, on each side."""

    def __init__(self) -> None:
        self._until = dict.fromkeys(SIGNS, 0)

    def hear(self, stamp: Stamp, state: float) -> None:
        """`state` is a Side, or 3 for both."""
        if state not in range(4):
            raise InputError(
                f"the indicator must be 0 (off), 1 (left), 2 (right) or 3, not {state:g}"
            )
        for side, until in self._until.items():
            off = min(until, stamp + INDICATOR_LINGERS)
            self._until[side] = stamp + INDICATOR_LASTS if int(state) & side else off

    def shows(self, stamp: Stamp, side: Side) -> bool:
        return stamp < self._until[side]


class DepartureWarning:
    """Watches one LaneTrack. A warning starts on strict terms, and lasts on looser ones."""

    def __init__(self, lane: LaneTrack, settings: LaneSettings, indicator: Indicator) -> None:
        self.lane, self._settings, self._indicator = lane, settings, indicator
        self._side, self._since = Side.NONE, 0
        self._was_inside: set[Side] = set()
        self._excused: set[Side] = set()
        """Sides on which a wheel is out by the driver's choice."""
        self._painted_until, self._next_look = dict.fromkeys(SIGNS, 0), dict.fromkeys(SIGNS, 0)

    def step(self, stamp: Stamp, speed: float, is_painted: Callable[[RoadEdge], bool]) -> Side:
        """The side to warn of. `speed` is forward, in m/s, and NaN where it is not known."""
        if entered := self.lane.entered:
            self._side = Side.NONE
            self._excused = {OPPOSITE[entered]}
        for side in SIGNS:
            if self._room(side) > CLEAR:
                self._was_inside.add(side)
                self._excused.discard(side)
            elif self._indicator.shows(stamp, side):
                self._excused.add(side)
        slow = speed < self._settings.min_speed
        wanted = [
            side
            for side in SIGNS
            if not (slow or side in self._excused or self._indicator.shows(stamp, side))
        ]
        if self._side in wanted and (stamp - self._since < MIN_SHOWN or self._lasts(self._side)):
            return self._side
        self._side, self._since = Side.NONE, stamp
        for side in wanted:
            if self.lane.seen != stamp or side not in self.lane.edges:
                continue
            near = self._room(side) < NEAR or self._drift(side) > MIN_DRIFT
            if near and stamp >= self._next_look[side]:
                painted = is_painted(self.lane.edges[side])
                self._next_look[side] = stamp + (PAINT_LASTS // 4 if painted else LOOK_AGAIN)
                if painted:
                    self._painted_until[side] = stamp + PAINT_LASTS
            if stamp < self._painted_until[side] and self._starts(side, speed):
                self._side = side
        return self._side

    def _room(self, side: Side) -> float:
        """Metres from the wheel to the edge."""
        return SIGNS[side] * self.lane.geometry.edge(side) - self._settings.vehicle_width / 2

    def _drift(self, side: Side) -> float:
        return SIGNS[side] * self.lane.offset.rate

    def _starts(self, side: Side, speed: float) -> bool:
        lane, room, drift = self.lane, self._room(side), self._drift(side)
        both = sum(edge.confidence for edge in lane.edges.values())
        if not lane.settled or lane.edges[side].confidence < MIN_CONFIDENCE or both < MIN_TOTAL:
            return False
        if SIGNS[side] * lane.geometry.curvature > SHARP_BEND:
            return False
        if drift > MIN_DRIFT:
            # Drift is speed times heading, so a steep approach that drifts little is a slow one.
            heading = abs(lane.geometry.heading) - HEADING_ERROR
            if math.isnan(speed) and drift < self._settings.min_speed * heading:
                return False
            return room < max(drift - lane.offset.slope_error, 0) * self._settings.warning_time
        # With no speed, a vehicle that was always on the line may be standing there.
        moving = side in self._was_inside or not math.isnan(speed)
        return moving and drift > -MIN_DRIFT / 2 and room < -OVER_THE_LINE

    def _lasts(self, side: Side) -> bool:
        reach = 2 * max(self._drift(side), 0) * self._settings.warning_time
        return self._room(side) < reach
