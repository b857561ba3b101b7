"""The intervals that LaneCounts tell of, and the table of `process --counts`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from itertools import compress
from pathlib import Path

from road_context_ros.core.results import LaneCounts, Result
from road_context_ros.core.samples import GATE_SENSORS, Sample
from road_context_ros.core.stamps import EARLIEST_DATE, Stamp, nanoseconds, seconds
from road_context_ros.io.result_tables import table_writer
from road_context_ros.io.time_zones import chosen_zone
from road_context_ros.passage.counter import Interval
from road_context_ros.passage.settings import PassageSettings

COLUMNS = (
    *("lane_id", "start", "end", "count", "occupancy", "status", "watched_seconds"),
    *("silent", "silent_seconds", "left_out", "left_out_seconds"),
)
SLACK = 0.005
"""The share of an interval that a log may lack, since it begins with an event and not before."""


class LaneIntervals:
    """Each lane's intervals, in the order that they ended."""

    def __init__(self, settings: PassageSettings) -> None:
        self.length = settings.interval
        self.zone = chosen_zone(settings.time_zone) or timezone.utc
        self._lanes = defaultdict[str, list[Interval]](list)

    def take(self, counts: LaneCounts) -> None:
        intervals = self._lanes[counts.lane_id]
        if counts.interval_sequence != (intervals[-1].sequence if intervals else 0):
            intervals.append(Interval.of(counts))

    def lanes(self) -> dict[str, list[Interval]]:
        """With lane 2 before lane 10."""
        order = sorted(self._lanes, key=lambda lane: [(len(p), p) for p in lane.split("/")])
        return {lane: self._lanes[lane] for lane in order}

    def marks(self, interval: Interval) -> list[str]:
        """Why its count may be too low."""
        # The day on which summer time begins is an hour short.
        whole = self.length - 3600 if interval.length == self.length - 3600 else self.length
        found = {
            "silent": any(interval.silent),
            "left_out": any(interval.left_out),
            "partial": interval.watched < (1 - SLACK) * whole,
        }
        return list(compress(found, found.values()))

    def local(self, stamp: Stamp) -> datetime:
        return datetime.fromtimestamp(seconds(stamp), self.zone)


@contextmanager
def counts_table(
    path: Path, settings: PassageSettings
) -> Iterator[Callable[[Stamp, Sample | None, Sequence[Result]], None]]:
    """Take each step of a replay, and then write a row for each lane and interval."""
    collected = LaneIntervals(settings)

    def take(_: Stamp, __: Sample | None, results: Sequence[Result]) -> None:
        for result in results:
            if isinstance(result, LaneCounts):
                collected.take(result)

    def moment(stamp: Stamp) -> str | float:
        dated = stamp > EARLIEST_DATE
        return collected.local(stamp).isoformat(" ", "seconds") if dated else seconds(stamp)

    yield take
    with table_writer(path, COLUMNS) as write:
        for lane, intervals in collected.lanes().items():
            for each in intervals:
                cells = (
                    lane,
                    moment(each.start),
                    moment(each.start + nanoseconds(each.length)),
                    each.volume,
                    each.occupancy,
                    collected.marks(each) or "ok",
                    each.watched,
                    list(compress(GATE_SENSORS, each.silent)),
                    max(each.silent),
                    list(compress(GATE_SENSORS, each.left_out)),
                    max(each.left_out),
                )
                write(dict(zip(COLUMNS, cells, strict=True)))
