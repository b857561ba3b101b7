"""A loop's raw inductance, turned into occupied or clear."""

import math

from road_context_ros.core.errors import InputError
from road_context_ros.core.signal_frames import LONGEST_STAND
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.passage.settings import PassageSettings

DRIFT_SECONDS = 5.0
FASTEST_DRIFT = 5e-5
"""A share of the baseline, each second. Under a vehicle, anything faster is the vehicle moving."""
NOISE_MARGIN = 5.0
NOISE_SAMPLES = 100


class InductanceSwitch:
    """A threshold with hysteresis, on a baseline that follows drift."""

    def __init__(self, settings: PassageSettings) -> None:
        self._min_change = settings.inductance_threshold
        self._sign = 1 if settings.inductance_falls else -1
        self._stamp: Stamp | None = None
        self._occupied_since: Stamp | None = None
        self._baseline = self._level = self._previous = self._noise = 0.0
        self._quiet_samples = 0

    def retune(self, settings: PassageSettings) -> None:
        """The baseline is kept, since a vehicle may be on the loop."""
        self._min_change = settings.inductance_threshold
        if (self._sign > 0) != settings.inductance_falls:
            self._sign, self._stamp, self._occupied_since = -self._sign, None, None

    def read(self, stamp: Stamp, value: float) -> bool:
        if not 0 < value < math.inf:
            raise InputError(f"an inductance must be a number above zero, not {value}")
        value *= self._sign
        if self._stamp is None:
            self._stamp, self._baseline, self._previous = stamp, value, value
        elapsed, scale = seconds(stamp - self._stamp), abs(self._baseline)
        share = 1 - math.exp(-elapsed / DRIFT_SECONDS)
        threshold = max(self._min_change * scale, NOISE_MARGIN * self._noise)
        drop = self._baseline - value

        if self._occupied_since is not None:
            if abs(value - self._level) > threshold:
                self._level = value
            else:
                limit = FASTEST_DRIFT * scale * elapsed
                drift = min(max(share * (value - self._level), -limit), limit)
                self._level += drift
                self._baseline += drift
            if stamp - self._occupied_since > LONGEST_STAND:
                self._baseline, self._occupied_since = value, None
            elif drop < 0.6 * threshold:
                self._occupied_since = None
        elif drop > threshold:
            self._occupied_since, self._level = stamp, value
        else:
            self._baseline -= share * drop
            self._quiet_samples = min(self._quiet_samples + 1, NOISE_SAMPLES)
            jitter = min(abs(value - self._previous), threshold)
            self._noise += (jitter - self._noise) / self._quiet_samples
        if drop < -threshold:  # The baseline was taken with a vehicle on the loop.
            self._baseline = value
        self._stamp, self._previous = stamp, value
        return self._occupied_since is not None
