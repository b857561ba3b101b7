"""Following the lane over time: gated tracks that must be confirmed, and that outlast a gap."""

import math
from collections.abc import Mapping
from dataclasses import replace

from road_context_ros.camera.pose import USUAL_LANE_WIDTH
from road_context_ros.core.filters import ExponentialAverage, LinearTrend
from road_context_ros.core.results import Side
from road_context_ros.core.stamps import SECOND, Stamp, seconds
from road_context_ros.lane.geometry import OPPOSITE, SIGNS, LaneGeometry, RoadEdge

# Time constants, in seconds.
OFFSET_TIME, WIDTH_TIME, EVIDENCE_TIME = 0.3, 2.0, 0.7
HOLD = SECOND // 2
"""How long a lane that is not seen still stands."""
CONFIRMED = 0.2
"""A new lane's evidence must get this share of the way from `min_confidence` to 1."""
MIN_WEIGHT = 0.001
GATE = 0.5
"""Metres that an edge may be from where it was, beyond what MAX_DRIFT explains."""
MAX_DRIFT = 1.5
"""Metres a second."""
LEAP = 0.25
"""Metres. An offset that jumps by more has been measured anew: the vehicle did not leap."""
MAX_HEADING = 0.15
"""Radians. A lane that seems further askew is a bend whose start the camera does not see."""
SETTLED_AFTER = 7 * SECOND // 10
INSIDE = 0.1
"""Hysteresis: the next lane becomes the vehicle's this share of the width inside it."""
CHANGE_SHOWN = SECOND

Edges = Mapping[Side, RoadEdge]


class LaneTrack:
    """One lane over time."""

    def __init__(self, stamp: Stamp, edges: Edges, smoothing: float) -> None:
        self.offset = LinearTrend(OFFSET_TIME)
        self._smoothing, self._lag = smoothing, 0.0
        self._width = ExponentialAverage(WIDTH_TIME)
        self._heading = ExponentialAverage(smoothing)
        self._curvature = ExponentialAverage(smoothing)
        self._measured = LaneGeometry.fitted(edges, USUAL_LANE_WIDTH)
        self._change: tuple[Stamp, Side] = (stamp, Side.NONE)
        self.seen = self._unsettled = stamp
        self.evidence = 0.0
        """The sum of the edges' confidences, through a low-pass filter that starts at zero."""
        self.update(stamp, edges, 0.0)

    def match(self, stamp: Stamp, edges: Edges) -> dict[Side, Side]:
        """For each side of this lane that is seen, the key of its edge in `edges`.

        They differ on a line, where the detector may already see the next lane.
        """
        lane = self._measured
        gate = min(GATE + MAX_DRIFT * seconds(stamp - self.seen), lane.width / 2)
        matches = {}
        for key, edge in edges.items():
            aside = lane.aside(edge)
            side = Side.LEFT if aside > 0 else Side.RIGHT
            if abs(abs(aside) - lane.width / 2) < gate and (side is key or side not in matches):
                matches[side] = key
        return matches

    def update(self, stamp: Stamp, edges: Edges, interval: float) -> None:
        """Take this lane's edges, from a frame that came `interval` seconds after the last."""
        elapsed, paired = seconds(stamp - self.seen), self._width.value(0.0) > 0
        width = self._width.value(USUAL_LANE_WIDTH)
        found = LaneGeometry.fitted(edges, width)
        if len(edges) == 2:
            width = self._width.add(stamp, found.width)
        jump = found.offset - self._measured.offset
        if abs(jump) > LEAP + MAX_DRIFT * elapsed:
            self._leap(jump)
            self._unsettled = stamp
        elif len(edges) == 2 and not paired:
            self._leap(jump)  # The width was a guess until now.
        if abs(found.heading) > MAX_HEADING:
            self._unsettled = stamp
        self.offset.add(stamp, found.offset)
        self.evidence *= math.exp(-elapsed / EVIDENCE_TIME)
        confidence = max(sum(edge.confidence for edge in edges.values()), MIN_WEIGHT)
        self.evidence -= math.expm1(-interval / EVIDENCE_TIME) * confidence
        self._lag *= math.exp(-elapsed / self._smoothing) if self._smoothing else 0
        self.edges, self._measured, self.seen = edges, found, stamp
        self.entered = Side.NONE
        """The side to which these edges took the vehicle into the next lane."""
        self.geometry = LaneGeometry(
            self.offset.value - self._lag,
            self._heading.add(stamp, found.heading, confidence),
            self._curvature.add(stamp, found.curvature, confidence),
            width,
        )
        side = Side.LEFT if self.geometry.offset > 0 else Side.RIGHT
        crossed = side in edges and SIGNS[side] * edges[side].points[0, 1] < 0
        if crossed and abs(self.geometry.offset) > (0.5 + INSIDE) * width:
            self._enter_next_lane(side)

    @property
    def settled(self) -> bool:
        """Whether the offset has been steady for long enough to tell the vehicle's motion."""
        return self.seen - self._unsettled >= SETTLED_AFTER

    def lane_change(self, stamp: Stamp) -> Side:
        when, side = self._change
        return side if stamp - when < CHANGE_SHOWN else Side.NONE

    def _leap(self, jump: float) -> None:
        """Keep a jump out of the drift, and ease it into the offset that is given."""
        self.offset.shift(jump)
        self._lag += jump

    def _enter_next_lane(self, side: Side) -> None:
        shift = -SIGNS[side] * self.geometry.width
        self.offset.shift(shift)
        self.geometry = replace(self.geometry, offset=self.geometry.offset + shift)
        self._measured = replace(
            self._measured, width=abs(shift), offset=self._measured.offset + shift
        )
        self.edges = {OPPOSITE[side]: self.edges[side]}
        self.entered = side
        if abs(self.geometry.heading) < MAX_HEADING:
            self._change = (self.seen, side)


class LaneFollower:
    """Keeps the standing lane, and a rival made of edges that do not fit it."""

    def __init__(self, smoothing: float, min_confidence: float) -> None:
        self._smoothing = smoothing
        self._confirmed = min_confidence + CONFIRMED * (1 - min_confidence)
        self._lane: LaneTrack | None = None
        self._rival: LaneTrack | None = None
        self._stamp: Stamp | None = None

    def step(self, stamp: Stamp, edges: Edges) -> LaneTrack | None:
        """Take a usable frame's edges, even if it has none, and give the lane that stands."""
        last, self._stamp = self._stamp, stamp
        if last is None or stamp - last > HOLD:
            # With no recent frame to speak against them, the edges are an answer at once.
            self._lane = self._start(stamp, edges)
            self._rival = None
            return self._lane
        interval = seconds(stamp - last)
        matches = self._lane.match(stamp, edges) if self._lane else {}
        if self._lane and matches:
            self._lane.update(stamp, {side: edges[key] for side, key in matches.items()}, interval)
        if matches and (len(matches) == len(edges) or any(s is not k for s, k in matches.items())):
            self._rival = None
        elif edges:
            self._challenge(stamp, edges, interval)
        if self._lane and stamp - self._lane.seen > HOLD:
            self._lane = None
        return self._lane

    def _start(self, stamp: Stamp, edges: Edges) -> LaneTrack | None:
        """A lone edge over a lane's width away, such as a wide street's kerb, places no lane."""
        if not edges:
            return None
        lane = LaneTrack(stamp, edges, self._smoothing)
        return lane if abs(lane.geometry.offset) <= (0.5 + INSIDE) * lane.geometry.width else None

    def _challenge(self, stamp: Stamp, edges: Edges, interval: float) -> None:
        rival = self._rival
        matches = rival.match(stamp, edges) if rival and stamp - rival.seen <= HOLD else {}
        if rival is None or not matches:
            self._rival = self._start(stamp, edges)
            return
        rival.update(stamp, {side: edges[key] for side, key in matches.items()}, interval)
        if rival.evidence >= self._confirmed:
            self._lane, self._rival = rival, None
