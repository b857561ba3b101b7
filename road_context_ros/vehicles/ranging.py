"""One object's distance and closing speed.

Where its box meets the road gives the distance, but that jumps with every bump. How its box grows
is steady, and needs no geometry. So the road sets the object's size, slowly, and its size gives
the distance and the time to collision.
"""

import math
from typing import NamedTuple

from road_context_ros.core.filters import ExponentialAverage, LinearTrend
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.stamps import Stamp

# Metres, and the share by which one of the class commonly differs.
USUAL_HEIGHTS = {
    ObjectClass.CAR: (1.55, 0.15),
    ObjectClass.TRUCK: (2.8, 0.35),
    ObjectClass.BUS: (3.1, 0.15),
    ObjectClass.TWO_WHEELER: (1.2, 0.25),
    ObjectClass.PERSON: (1.7, 0.15),
}
HORIZON_ERROR = 0.004
"""Radians."""
SIZE_TIME, SPEED_TIME = 3.0, 0.4
DOUBTFUL_SPEED, DOUBTFUL_SHARE, DOUBTFUL_TIME = 2.5, 0.4, 8.0
"""A speed may be in doubt by this many m/s, this share, or the distance in this many seconds."""
CUT_WEIGHT = 1e-3
"""What a box that the image's edge cuts says of the object's size."""


class AngularBox(NamedTuple):
    """A box as the camera sees it, in metres at one metre ahead."""

    width: float
    height: float
    drop: float
    """How far its foot is below the lens."""
    cut_across: bool
    cut_down: bool


class Range:
    def __init__(self) -> None:
        self._last: AngularBox | None = None
        self._remoteness = 1.0
        """Depth, as a multiple of the first."""
        self._trend = LinearTrend(SPEED_TIME)
        self._first_depth = ExponentialAverage(SIZE_TIME)

    def step(self, stamp: Stamp, view: AngularBox, kind: ObjectClass, camera_height: float) -> None:
        if last := self._last:
            if not (view.cut_down or last.cut_down):
                self._remoteness *= last.height / view.height
            elif not (view.cut_across or last.cut_across):
                self._remoteness *= last.width / view.width
        self._last = view
        if view.cut_across:  # More or less of it comes into view, which would pass for speed.
            self._trend = LinearTrend(SPEED_TIME)
        self._trend.add(stamp, self._remoteness)

        usual, spread = USUAL_HEIGHTS[kind]
        by_size, by_road = spread**-2, (max(view.drop, 0) / HORIZON_ERROR) ** 2
        disparity = by_size * view.height / usual + by_road * view.drop / camera_height
        depth = (by_size + by_road) / disparity
        weight = CUT_WEIGHT if view.cut_down else by_size + by_road
        self._first_depth.add(stamp, depth / self._remoteness, weight)

    @property
    def depth(self) -> float:
        """Metres ahead of the lens."""
        # A line overshoots after a leap, and could pass zero.
        return self._first_depth.value() * max(self._trend.value, self._remoteness / 2)

    @property
    def closing_speed(self) -> float:
        """NaN while the box is too new or too unsteady to tell."""
        scale = self._first_depth.value()
        speed, slope_error = -scale * self._trend.rate, scale * self._trend.slope_error
        allowed = max(DOUBTFUL_SPEED, DOUBTFUL_SHARE * abs(speed), self.depth / DOUBTFUL_TIME)
        return speed if slope_error < allowed else math.nan

    @property
    def time_to_collision(self) -> float:
        speed = self.closing_speed
        return math.inf if speed <= 0 else self.depth / speed
