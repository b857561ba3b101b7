"""PERCLOS: the share of time with closed eyes."""

import math
from collections import deque

from road_context_ros.core.stamps import SECOND, Stamp

WINDOW = 60 * SECOND
MIN_SEEN = 20 * SECOND


class Perclos:
    """Of the time in the last minute for which the eyes were seen."""

    def __init__(self) -> None:
        self._steps: deque[tuple[Stamp, int, bool]] = deque()
        self._seen = self._closed = 0

    def add(self, stamp: Stamp, nanoseconds: int, *, closed: bool) -> None:
        self._steps.append((stamp, nanoseconds, closed))
        self._seen += nanoseconds
        self._closed += nanoseconds * closed

    def share(self, now: Stamp) -> float:
        while self._steps and now - self._steps[0][0] >= WINDOW:
            _, nanoseconds, closed = self._steps.popleft()
            self._seen -= nanoseconds
            self._closed -= nanoseconds * closed
        return self._closed / self._seen if self._seen >= MIN_SEEN else math.nan
