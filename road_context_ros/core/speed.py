"""The vehicle's motion, as odometry last told it."""

import math

from road_context_ros.core.samples import Odometry, Reading
from road_context_ros.core.stamps import SECOND, Stamp

MAX_AGE = 2 * SECOND


class LastMotion:
    """Speed in m/s and yaw rate in rad/s, without their signs. Both are NaN once they are old."""

    def __init__(self) -> None:
        self._reading: Reading | None = None

    def observe(self, reading: Reading) -> None:
        self._reading = reading

    def speed(self, now: Stamp) -> float:
        reading = self._fresh(now)
        return abs(reading.value) if reading else math.nan

    def yaw_rate(self, now: Stamp) -> float:
        reading = self._fresh(now)
        return abs(reading.yaw_rate) if isinstance(reading, Odometry) else math.nan

    def _fresh(self, now: Stamp) -> Reading | None:
        return self._reading if self._reading and abs(now - self._reading.time) <= MAX_AGE else None
