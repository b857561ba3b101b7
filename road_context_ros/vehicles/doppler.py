"""A radar's Doppler convention, found from its own data.

Drivers disagree on the sign, and some radars wrap speeds around a few metres a second. Each reading
of the speeds is scored against how fast the ranges really change, by a sequential likelihood test.
"""

import math

import numpy as np

from road_context_ros.core.types import Array

SIGNS, ALIASED = np.array([[1], [-1], [1], [-1]]), np.array([[False], [False], [True], [True]])
RATE_STD, OUTLIER_SHARE = 1.2, 0.2
"""Of a range rate that is worked out from two ranges: m/s, and how often it is plain wrong."""
MIN_SPAN = 6.0
"""M/s. The speeds that chance could give span at least this."""
WRAP_COST = 0.2
"""Where both fit, speeds that do not wrap are the better explanation."""
DECISIVE, MAX_EVIDENCE = 2.5, 30.0


class DopplerCalibration:
    def __init__(self) -> None:
        self._evidence = np.zeros(len(SIGNS))
        self._lowest = self._highest = 0.0

    @property
    def contradicted(self) -> bool:
        """No reading fits, as when a driver has taken our own speed out."""
        return bool(self._evidence.max() < -2 * DECISIVE)

    def see(self, dopplers: Array) -> None:
        """Take all of a scan's speeds, whose extremes show where they would wrap."""
        self._lowest = float(np.fmin.reduce(dopplers, initial=self._lowest))
        self._highest = float(np.fmax.reduce(dopplers, initial=self._highest))

    def learn(self, dopplers: Array, range_rates: Array) -> None:
        known = np.isfinite(dopplers + range_rates)
        errors = SIGNS * dopplers[known] - range_rates[known]
        wraps = ALIASED * np.round(errors / self._period) * self._can_wrap
        errors = (errors - wraps * self._period) / RATE_STD
        density = np.exp(-(errors**2) / 2) / (RATE_STD * math.sqrt(2 * math.pi))
        ratios = OUTLIER_SHARE + (1 - OUTLIER_SHARE) * density * max(self._period, MIN_SPAN)
        self._evidence += (np.log(ratios) - WRAP_COST * (wraps != 0)).sum(axis=1)
        # Bounded, so that a radar that is set up anew is learned anew.
        self._evidence -= max(self._evidence.max() - MAX_EVIDENCE, 0)
        self._evidence = self._evidence.clip(-MAX_EVIDENCE)

    def range_rates(self, dopplers: Array, expected: Array, stds: Array) -> Array:
        """M/s, positive going away. NaN until the sign is known, and where a wrap is in doubt."""
        best = int(self._evidence.argmax())
        rival = self._evidence[SIGNS[:, 0] != SIGNS[best]].max()
        if self._evidence[best] < max(rival, 0) + DECISIVE:
            return np.full(len(dopplers), np.nan)
        rates = SIGNS[best] * dopplers
        if ALIASED[best]:
            rates -= self._period * np.round((rates - expected) / self._period)
            rates[stds > self._period / 4] = np.nan
        return np.where(abs(rates - expected) < 3 * (stds + RATE_STD), rates, np.nan)

    @property
    def _period(self) -> float:
        return max(2 * self._highest, -2 * self._lowest, 1.0)

    @property
    def _can_wrap(self) -> bool:
        """Speeds that wrap fill their span to both ends."""
        return self._highest - self._lowest > 0.9 * self._period
