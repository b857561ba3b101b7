"""A number over a drive of any length, in memory that does not grow."""

import math
from dataclasses import dataclass, field
from itertools import count

MAX_BINS = 800


@dataclass
class Bin:
    start: float
    low: float
    high: float
    joined: bool
    """The number was known from the bin before until this one."""


@dataclass
class Chart:
    """Each bin keeps its extremes, so that a swerve of one second shows in a drive of hours."""

    unit: str
    min_top: float
    signed: bool
    rough: bool = False
    """Some of it rests on a guessed camera geometry."""
    bins: list[Bin] = field(default_factory=list)
    _width: float = 0.01
    _known: bool = False

    def add(self, time: float, value: float, *, rough: bool = False) -> None:
        joined, self._known = self._known, math.isfinite(value)
        if not self._known:
            return
        self.rough |= rough
        self._take(Bin(time, value, value, joined))
        while len(self.bins) > MAX_BINS:
            self._width *= 2
            narrow, self.bins = self.bins, []
            for each in narrow:
                self._take(each)

    @property
    def top(self) -> float:
        """A round number that no value passes."""
        reach = max((max(each.high, -each.low) for each in self.bins), default=0)
        rounded = (self.min_top * step * 10**power for power in count() for step in (1, 2, 4, 6))
        return float(next(top for top in rounded if top >= reach))

    def outline(self, duration: float) -> str:
        """An SVG path in a box of 1000 by 100: along the highs of each stretch, and back."""
        top = self.top
        scale = (50 if self.signed else 100) / top
        stretches: list[list[Bin]] = []
        for each in self.bins:
            if not (each.joined and stretches):
                stretches.append([])
            stretches[-1].append(each)
        paths = []
        for stretch in stretches:
            around = [(b.start, b.high) for b in stretch] + [
                (b.start, b.low) for b in stretch[::-1]
            ]
            points = (f"{1000 * t / duration:.1f},{scale * (top - v):.1f}" for t, v in around)
            paths.append(f"M{' '.join(points)}Z")
        return "".join(paths)

    def _take(self, new: Bin) -> None:
        last = self.bins[-1] if self.bins else None
        if last and last.start // self._width == new.start // self._width:
            last.low, last.high = min(last.low, new.low), max(last.high, new.high)
        else:
            self.bins.append(new)
