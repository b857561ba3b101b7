"""Finding a sensor's clock from arrival times: samples that arrive together belong together."""

from road_context_ros.core.stamps import SECOND, Stamp

MAX_LATENCY = SECOND // 2
"""Sensors on one clock differ by their latencies, so a smaller offset is none."""
MAX_DELAY = 5 * SECOND
"""No transport is this slow, so a first sample that is further off is believed at once."""
MAX_JITTER = SECOND // 4
MIN_DURATION = SECOND
SMOOTHING = 16
"""The offset is an exponential average over about this many samples, which follows drift."""


class ClockOffset:
    """What to add to a sensor's stamps. It changes only once a new value has held for a second."""

    def __init__(self) -> None:
        self.value = 0
        self.steady = 0
        """The offset as it was when later samples first confirmed it."""
        self._confirmed = False
        self._candidate: tuple[int, Stamp] | None = None

    def update(self, measured: int, clock: Stamp) -> bool:
        """Take one sample's offset, and say whether the value has leapt."""
        error = measured - self.value
        if abs(error) <= MAX_LATENCY:
            if not self._confirmed:
                self.steady, self._confirmed = self.value, True
            self.value += error // SMOOTHING if self.value else 0
            self._candidate = None
            return False
        if self._candidate is None or abs(measured - self._candidate[0]) > MAX_JITTER:
            self._candidate = measured, clock
        has_held = clock - self._candidate[1] >= MIN_DURATION
        if not (has_held or (abs(error) > MAX_DELAY and not self._confirmed)):
            return False
        self.value = measured if abs(measured) > MAX_LATENCY else 0
        self._confirmed, self._candidate = False, None
        return True
