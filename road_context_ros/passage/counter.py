"""Counts each of a lane's vehicles once, and gives volume and occupancy by interval."""

import math
from collections import deque
from collections.abc import Iterator
from datetime import datetime, timezone, tzinfo
from typing import NamedTuple

from road_context_ros.core.results import LaneCounts, SensorStatus
from road_context_ros.core.sensor_spans import (
    NO_SENSORS,
    SensorSpan,
    Statuses,
    all_as,
    append_span,
    can_count,
)
from road_context_ros.core.stamps import SECOND, Stamp, seconds

HOUR = 3600 * SECOND
MAX_OUTAGE = 300 * SECOND
"""A vehicle that is there before and after an outage of up to this long is the same vehicle."""
MAX_SEEN_CLEAR = SECOND // 2
"""Unless the lane was seen clear for longer than the network takes to find a vehicle again."""
MAX_EMPTY_INTERVALS = 1000
"""In a row. The rest are passed over, or setting a clock from 1970 would close millions."""


class Interval(NamedTuple):
    """The fields of LaneCounts that begin with `interval_`."""

    sequence: int = 0
    start: Stamp = 0
    length: float = 0.0
    volume: int = 0
    occupancy: float = math.nan
    watched: float = 0.0
    silent: tuple[float, ...] = (0.0,) * 4
    left_out: tuple[float, ...] = (0.0,) * 4

    @classmethod
    def of(cls, counts: LaneCounts) -> "Interval":
        names = ("count" if name == "volume" else name for name in cls._fields)
        return cls(*(getattr(counts, f"interval_{name}") for name in names))


class LaneCounter:
    """Takes spans and vehicles a little ahead of `close`. Intervals follow the clock in `zone`."""

    def __init__(self, length: int, zone: tzinfo | None) -> None:
        self.length, self.zone = length, zone or timezone.utc
        self.total = 0
        self.interval = Interval()
        self.statuses: Statuses = NO_SENSORS
        self.restart()

    def restart(self) -> None:
        """Time has gone back. The total goes on."""
        self.watched_until: Stamp | None = None
        self._start = self._end = 0
        self._spans: list[SensorSpan] = []
        self._stays: list[tuple[Stamp, Stamp]] = []
        self._departures: list[Stamp] = []
        self._outages: deque[tuple[Stamp, Stamp]] = deque(maxlen=100)
        self._last_left: Stamp | None = None

    @property
    def current_count(self) -> int:
        return len(self._departures)

    def watch(self, span: SensorSpan) -> None:
        """Time that was watched before is ignored. Time that no span covers was silent."""
        if self.watched_until is None:
            self._start = self._boundary(span.start, 0)
            self._end = self._boundary(span.start, 1)
        elif span.end <= self.watched_until:
            return
        elif span.start > self.watched_until:
            unheard = all_as(SensorStatus.SILENT, self.statuses)
            self.watch(SensorSpan(self.watched_until, span.start, unheard))
        else:
            span = span._replace(start=self.watched_until)
        append_span(self._spans, span)
        self.watched_until, self.statuses = span.end, span.statuses
        if not can_count(span.statuses):
            goes_on = self._outages and self._outages[-1][1] == span.start
            self._outages.append((self._outages.pop()[0] if goes_on else span.start, span.end))

    def admit(self, start: Stamp, end: Stamp) -> bool:
        """Count a vehicle, unless it is the last one again."""
        left = self._last_left
        if left is not None and start < left:
            return False
        if left is not None and start - left <= MAX_OUTAGE:
            unseen = sum(_overlap(*outage, left, start) for outage in self._outages)
            if unseen and start - left - unseen <= MAX_SEEN_CLEAR:
                self._stay(start, end)
                return False
        self.count(start, end)
        return True

    def count(self, start: Stamp, end: Stamp) -> None:
        self.total += 1
        self._departures.append(end)
        self._stay(start, end)

    def forget_vehicle(self) -> None:
        """The last vehicle is known to have left, though that was not seen."""
        self._last_left = None

    def close(self, until: Stamp, occupied_since: Stamp | None = None) -> Iterator[Interval]:
        """The intervals that end by `until`, before which no more vehicles will leave."""
        empty = 0
        while self.watched_until is not None and self._end <= min(until, self.watched_until):
            yield self._close(self._end, occupied_since)
            empty = 0 if self.interval.volume else empty + 1
            if empty >= MAX_EMPTY_INTERVALS:
                resume = min(until, self.watched_until, *self._departures)
                self._start = max(self._start, self._boundary(resume, 0))
                self._end, empty = self._boundary(self._start, 1), 0

    def close_all(self) -> Iterator[Interval]:
        """The rest. The last is cut short, and if time goes on, the next begins there."""
        if self.watched_until is None:
            return
        # A vehicle that leaves at the very end belongs to the time before it.
        last = self.watched_until - 1
        self._departures = [min(left, last) for left in self._departures]
        yield from self.close(self.watched_until)
        if self._start < self.watched_until:
            yield self._close(self.watched_until, None)

    def change_intervals(self, length: int, zone: tzinfo | None) -> None:
        """From the interval under way on."""
        self.length, self.zone = length, zone or timezone.utc
        self._end = self._boundary(max(self._start, self.watched_until or 0), 1)

    def _stay(self, start: Stamp, end: Stamp) -> None:
        self._stays.append((start, end))
        self._last_left = end

    def _close(self, end: Stamp, occupied_since: Stamp | None) -> Interval:
        start, stays = self._start, self._stays
        if occupied_since is not None:
            stays = [*stays, (max(occupied_since, self._last_left or 0), end)]
        spans = [(_overlap(s.start, s.end, start, end), s.statuses) for s in self._spans]
        watched = sum(time for time, statuses in spans if can_count(statuses))
        occupied = sum(_overlap(*stay, start, end) for stay in stays)

        def time_in(*wanted: SensorStatus) -> tuple[float, ...]:
            return tuple(
                seconds(sum(time for time, statuses in spans if statuses[sensor] in wanted))
                for sensor in range(len(NO_SENSORS))
            )

        self.interval = Interval(
            sequence=self.interval.sequence + 1,
            start=start,
            length=seconds(end - start),
            volume=sum(left < end for left in self._departures),
            occupancy=min(occupied / watched, 1.0) if watched else math.nan,
            watched=seconds(watched),
            silent=time_in(SensorStatus.QUIET, SensorStatus.SILENT),
            left_out=time_in(SensorStatus.LEFT_OUT),
        )
        self._start, self._end = end, self._boundary(end, 1)
        self._spans = [span for span in self._spans if span.end > end]
        self._stays = [stay for stay in self._stays if stay[1] > end]
        self._departures = [left for left in self._departures if left >= end]
        return self.interval

    def _boundary(self, stamp: Stamp, ahead: int) -> Stamp:
        """The start of the interval that holds `stamp`, or of the one `ahead` of it."""
        offset = self._offset(stamp)
        local = ((stamp + offset) // self.length + ahead) * self.length
        if self.length > HOUR:  # A day has 23 or 25 hours when the clocks change.
            moved = local - self._offset(local - offset)
            if (moved > stamp) == bool(ahead):
                return max(moved, 0)
        return max(local - offset, 0)

    def _offset(self, stamp: Stamp) -> int:
        offset = datetime.fromtimestamp(stamp // SECOND, self.zone).utcoffset()
        return int(offset.total_seconds()) * SECOND if offset else 0


def _overlap(start: Stamp, end: Stamp, other_start: Stamp, other_end: Stamp) -> int:
    return max(min(end, other_end) - max(start, other_start), 0)
