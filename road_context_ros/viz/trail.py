"""The way that the vehicle has come, with the snow level along it."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from road_context_ros.core.geodesy import east_north, is_position, to_space
from road_context_ros.core.results import Level, NarrowingLevel
from road_context_ros.core.runner import RESET_AFTER_JUMP
from road_context_ros.core.types import Array

SPACING = 5.0
"""Metres. A standing vehicle's position wanders by less, so its heading holds."""
MAX_POINTS = 400
LONGEST_JUMP = 120.0


class Trail:
    def __init__(self) -> None:
        self._points: deque[Array] = deque(maxlen=MAX_POINTS)
        self._levels: deque[Level] = deque(maxlen=MAX_POINTS)
        self._here, self._stamp = np.zeros(3), 0

    def add(self, result: NarrowingLevel) -> None:
        if not is_position(result.latitude, result.longitude):
            return
        self._here = to_space(np.array([[result.latitude, result.longitude]]))[0]
        moved = math.dist(self._here, self._points[-1]) if self._points else math.inf
        if moved > LONGEST_JUMP or self._stamp - result.stamp > RESET_AFTER_JUMP:
            self._points.clear()
            self._levels.clear()
        self._stamp = result.stamp
        if moved >= SPACING or not self._points:
            self._points.append(self._here)
            self._levels.append(result.level)

    def stretches(self) -> Iterator[tuple[Level, list[list[float]]]]:
        """Each run of one level, as x and y in the base frame of a vehicle that drives forward."""
        if len(self._points) < 2:
            return
        flat = (np.array([*self._points, self._here]) - self._here) @ east_north(self._here)
        east, north = (flat[-2] - flat[-3]) / max(math.dist(flat[-2], flat[-3]), 1e-9)
        places, start = (flat @ np.array([[east, -north], [north, east]])).tolist(), 0
        for level, run in groupby(self._levels):
            end = start + len(list(run))
            yield level, places[start : end + 1]
            start = end
