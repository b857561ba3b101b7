"""How regularly messages come, in memory that does not grow with their number."""

import math
from collections import Counter
from itertools import accumulate

from road_context_ros.core.stamps import Stamp, seconds

GAP_PERIODS = 2.5
SHORTEST_GAP = 0.1


class Cadence:
    """The rate of an input, and a histogram of the pauses in it."""

    def __init__(self) -> None:
        self.count = 0
        self.first: Stamp = 0
        self.last: Stamp = 0
        self.longest = 0.0
        self.longest_from: Stamp = 0
        self._pauses = Counter[float]()

    def add(self, arrival: Stamp) -> None:
        if self.count:
            pause = max(seconds(arrival - self.last), 0)
            self._pauses[float(f"{pause:.2g}")] += 1
            if pause > self.longest:
                self.longest, self.longest_from = pause, self.last
        else:
            self.first = self.last = arrival
        self.count, self.last = self.count + 1, max(arrival, self.last)

    @property
    def rate(self) -> float:
        """The mean, in Hz."""
        span = seconds(self.last - self.first)
        return (self.count - 1) / span if span else math.nan

    @property
    def gaps(self) -> int:
        """The pauses that are much longer than the median one."""
        pauses = sorted(self._pauses)
        totals = zip(pauses, accumulate(self._pauses[pause] for pause in pauses), strict=True)
        median = next((pause for pause, total in totals if 2 * total >= self.count - 1), 0)
        limit = max(GAP_PERIODS * median, SHORTEST_GAP)
        return sum(count for pause, count in self._pauses.items() if pause > limit)

    def describe_rate(self) -> str:
        return "" if math.isnan(self.rate) else f"{self.rate:.1f} Hz"

    def describe_gaps(self, origin: Stamp) -> str:
        if not (gaps := self.gaps):
            return "none"
        return (
            f"{gaps}, longest {self.longest:.1f} s at {seconds(self.longest_from - origin):.1f} s"
        )
