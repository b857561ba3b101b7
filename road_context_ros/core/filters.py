"""Steadying a class or a number over time."""

import math

import numpy as np

from road_context_ros.core.predictions import Classification, L
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array


class ExponentialAverage:
    """A mean in which a value's weight fades with its age, so the first is an answer at once."""

    def __init__(self, time_constant: float) -> None:
        self._time_constant = time_constant
        self._mean, self._weight, self._stamp = 0.0, 0.0, 0

    def add(self, stamp: Stamp, value: float, weight: float = 1.0) -> float:
        age = max(seconds(stamp - self._stamp), 0)
        self._weight *= math.exp(-age / self._time_constant) if self._time_constant else 0
        self._weight += weight
        self._mean += (value - self._mean) * weight / self._weight
        self._stamp = stamp
        return self._mean

    def value(self, otherwise: float = math.nan) -> float:
        return self._mean if self._weight else otherwise


class LinearTrend:
    """A straight line through recent values, whose weights fade with their age."""

    def __init__(self, time_constant: float) -> None:
        self._time_constant = time_constant
        self._stamp = 0
        self._weight = self._age = self._mean = self._spread = 0.0
        self._covariance = self._variance = 0.0

    def add(self, stamp: Stamp, value: float) -> None:
        elapsed = max(seconds(stamp - self._stamp), 0)
        kept = math.exp(-elapsed / self._time_constant)
        self._weight = self._weight * kept + 1
        self._stamp, share = stamp, 1 / self._weight
        later, higher = self._age + elapsed, value - self._mean
        self._age, self._mean = later * (1 - share), self._mean + higher * share
        self._spread = self._spread * kept + later * self._age
        self._covariance = self._covariance * kept + higher * self._age
        self._variance = self._variance * kept + higher * higher * (1 - share)

    def shift(self, change: float) -> None:
        self._mean += change

    @property
    def rate(self) -> float:
        """The change a second. NaN until the values span enough time to tell."""
        settled = self._spread > self._weight * (self._time_constant / 3) ** 2
        return self._covariance / self._spread if settled else math.nan

    @property
    def slope_error(self) -> float:
        """The rate that the scatter about the line could pass for, were it not random."""
        unexplained = self._variance - self._covariance * self.rate
        return math.sqrt(max(unexplained, 0) / (self._spread or math.nan))

    @property
    def value(self) -> float:
        """The line's value at the latest stamp."""
        return self._mean + (self._covariance / self._spread * self._age if self._spread else 0)


class ClassSmoother:
    """Averages probabilities over stamps, and favours the standing class to stop flicker."""

    def __init__(self, time_constant: float, *, hysteresis: float = 1.0) -> None:
        """A rival takes over once it is `hysteresis` times as probable as the standing class."""
        self._time_constant = time_constant
        self._hysteresis = hysteresis
        self.reset()

    def reset(self) -> None:
        self._sum: Array | None = None
        self._stamp = 0

    def smooth(self, stamp: Stamp, prediction: Classification[L]) -> Classification[L]:
        """Smooth a usable prediction. Any other passes as it is, and is not remembered."""
        if prediction.status is not Status.OK or self._time_constant == 0:
            return prediction
        probabilities = prediction.scores
        if self._sum is None:
            self._sum, self._standing = np.zeros(len(probabilities)), int(probabilities.argmax())
        else:
            self._sum *= math.exp(-max(seconds(stamp - self._stamp), 0) / self._time_constant)
        self._sum += probabilities
        self._stamp = stamp
        belief = self._sum.copy()
        belief[self._standing] *= self._hysteresis
        self._standing = int(belief.argmax())
        return prediction.with_scores(belief / belief.sum())
