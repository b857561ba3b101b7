"""The speed that suits the road."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from road_context_ros.core.parameters import Parameters, parameter
from road_context_ros.core.results import Level, NarrowingLevel, Result
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.types import Array

SPEEDS = (0, 100)
HYSTERESIS = 2.0
"""The advice rises only once the slower road types are this many times less than plausible."""


@dataclass(frozen=True, kw_only=True)
class AdviceSettings(Parameters):
    """The speeds that may be advised, and how sure the advice must be."""

    highway_speed: float = parameter(30.5, "Advised on a highway, in m/s.", limits=SPEEDS)
    major_speed: float = parameter(22.2, "Advised on a major road, in m/s.", limits=SPEEDS)
    city_speed: float = parameter(13.9, "Advised in a city, in m/s.", limits=SPEEDS)
    narrowed_speed: float = parameter(
        11.1, "The most advised where snow narrows the road (level 2), in m/s.", limits=SPEEDS
    )
    no_passing_speed: float = parameter(
        5.6, "The most advised where snow leaves no room to pass (level 3), in m/s.", limits=SPEEDS
    )
    plausible: float = parameter(
        0.2, "The probability from which slower road types set the advice.", limits=(0.001, 1)
    )
    advice_hold: float = parameter(
        3.0, "Seconds of UNKNOWN before the advice falls to the lowest speed.", limits=(0, 600)
    )


class SpeedAdvice:
    """A low quantile of the road types' speeds, with hysteresis, capped by narrowing."""

    def __init__(self, settings: AdviceSettings) -> None:
        self._settings = settings
        speeds = np.array([settings.highway_speed, settings.major_speed, settings.city_speed])
        self._slowest_first = speeds.argsort()
        self._speeds: list[float] = speeds[self._slowest_first].tolist()
        self._caps = {
            Level.LEVEL_1: math.inf,
            Level.LEVEL_2: settings.narrowed_speed,
            Level.LEVEL_3: min(settings.narrowed_speed, settings.no_passing_speed),
        }
        self._cap = math.inf
        self._last_known: tuple[Stamp, float] | None = None

    def take(self, upstream: Iterable[Result]) -> None:
        """Take narrowing's results. A cap holds until the road is seen to be wider."""
        for result in upstream:
            if isinstance(result, NarrowingLevel) and result.level:
                self._cap = self._caps[result.level]

    def step(self, stamp: Stamp, probabilities: Array | None) -> float:
        """The advice, from the probabilities in the order of Road, or None where it is unknown.

        A wiper does not change the advice, but a dead camera does not keep a high one.
        """
        last, plausible = self._last_known, self._settings.plausible
        if probabilities is not None:
            speed = self._quantile(probabilities, plausible)
            if last and speed > last[1]:
                speed = max(last[1], self._quantile(probabilities, plausible / HYSTERESIS))
            self._last_known = (stamp, speed)
        elif last and seconds(stamp - last[0]) > self._settings.advice_hold:
            self._last_known = None
        return min(self._last_known[1] if self._last_known else self._speeds[0], self._cap)

    def _quantile(self, probabilities: Array, share: float) -> float:
        slower = probabilities[self._slowest_first].cumsum()[:-1]
        return self._speeds[int(np.searchsorted(slower, share))]
