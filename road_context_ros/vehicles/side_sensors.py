"""The newest odometry and radar scan, held until a frame can use them."""

import math
from collections.abc import Sequence

from road_context_ros.core.mounting import Mounting
from road_context_ros.core.samples import Odometry, Reading, Sample, Scan
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.streams import ODOM
from road_context_ros.io.radar_targets import read_targets
from road_context_ros.vehicles.radar_matching import Returns
from road_context_ros.vehicles.road_users import SideInputs
from road_context_ros.vehicles.settings import VehiclesSettings

MAX_AGE = 0.5
"""Seconds between a frame's stamp and that of a sample which it uses."""
SILENT_AFTER = 1.5


class SideSensors:
    def __init__(self, settings: VehiclesSettings) -> None:
        self._settings = settings
        self._speed = self._yaw_rate = math.nan
        self._returns: Returns | None = None
        self._stamps: dict[str, Stamp] = {}
        self._now: Stamp | None = None

    def observe(self, sample: Sample) -> None:
        if isinstance(sample, Scan) and self._settings.use_radar:
            x, y, doppler, _ = read_targets(sample.columns, self._settings, sample.mounting)
            radar = sample.mounting or Mounting()
            self._returns = Returns(x + radar.x, y + radar.y, doppler)
            self._stamps["radar"] = sample.time
        elif isinstance(sample, Reading) and sample.stream is ODOM:
            self._speed, self._yaw_rate = sample.value, math.nan
            if isinstance(sample, Odometry):
                self._speed, self._yaw_rate = sample.velocity, sample.yaw_rate
            self._stamps["odometry"] = sample.time

    def at(self, stamp: Stamp) -> SideInputs:
        """What a frame with this stamp may use. A scan is given only once."""
        self._now, side = stamp, SideInputs()
        returns, self._returns = self._returns, None
        if abs(self._age("odometry")) <= MAX_AGE:
            side = side._replace(speed=self._speed, yaw_rate=self._yaw_rate)
        if returns and abs(age := self._age("radar")) <= MAX_AGE:
            side = side._replace(returns=returns, scan_age=age)
        return side

    def notices(self) -> Sequence[str]:
        return [
            f"the {name} is not used: it has stopped, or its stamps are not on the camera's clock"
            for name in self._stamps
            if abs(self._age(name)) > SILENT_AFTER
        ]

    def _age(self, name: str) -> float:
        if self._now is None or name not in self._stamps:
            return math.nan
        return seconds(self._now - self._stamps[name])
