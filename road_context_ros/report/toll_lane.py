"""The report of `process` on toll lanes: volume, each sensor's health, and passages to check."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from road_context_ros.core.results import LaneCounts, Passage, Result
from road_context_ros.core.samples import GATE_SENSORS, Sample
from road_context_ros.core.stamps import EARLIEST_DATE, Stamp, nanoseconds, seconds
from road_context_ros.passage.counter import Interval
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.report.lane_intervals import LaneIntervals
from road_context_ros.report.page import write_page

MAX_BARS = 200
BAR_SECONDS = (60, 300, 900, 1800, 3600, 7200, 14_400, 21_600, 43_200, 86_400)
MAX_TICKS = 7
MAX_LISTED = 200
# Chosen on simulated logs, where a third of the passages that they pick are wrong.
MIN_CONFIDENCE = 0.86
"""A share of the lane's usual confidence, which is lower where it has one sensor."""
MIN_STAY, MIN_GAP = 0.3, 0.2
MAX_STAY = 300


class Doubt(NamedTuple):
    priority: float
    start: Stamp
    lane_id: str
    run_id: str
    sequence: int
    stay: float
    confidence: float
    reasons: str


@dataclass
class Bar:
    """One interval of one lane, or several in a long recording."""

    volume: int = 0
    occupied: float = 0.0
    watched: float = 0.0
    marks: set[str] = field(default_factory=set)


class SensorRow(NamedTuple):
    lane_id: str
    name: str
    in_use: float
    silent: float
    left_out: float
    when: list[tuple[Stamp, Stamp]]
    """The runs of intervals in which it failed."""


class TollLanes:
    """What is kept of a replay: every interval, and the most doubtful passages."""

    def __init__(self, settings: PassageSettings) -> None:
        self.intervals = LaneIntervals(settings)
        self.doubts: list[Doubt] = []
        self.doubt_counts = Counter[str]()
        self.region = ""
        self._sensors = defaultdict[str, set[str]](set)
        self._last_end: dict[str, Stamp] = {}
        self._confidence: dict[str, float] = {}

    def take(self, _: Stamp, __: Sample | None, results: Sequence[Result]) -> None:
        for result in results:
            if isinstance(result, Passage):
                self._take_passage(result)
            elif isinstance(result, LaneCounts):
                self.intervals.take(result)
                known = zip(GATE_SENSORS, result.sensor_statuses, strict=True)
                self._sensors[result.lane_id].update(name for name, status in known if status)
                if not math.isnan(result.camera_region[0]):
                    self.region = ",".join(f"{edge:g}" for edge in result.camera_region)

    def sensor_rows(self) -> Iterator[SensorRow]:
        for lane_id, intervals in self.intervals.lanes().items():
            for at, name in enumerate(GATE_SENSORS):
                if name in self._sensors[lane_id]:
                    silent = sum(each.silent[at] for each in intervals)
                    left_out = sum(each.left_out[at] for each in intervals)
                    covered = sum(map(_covered, intervals))
                    in_use = max(1 - (silent + left_out) / covered, 0) if covered else 0
                    yield SensorRow(lane_id, name, in_use, silent, left_out, _runs(intervals, at))

    def bars(self) -> tuple[list[Stamp], float, dict[str, list[Bar]]]:
        """The bars' starts, their length in seconds, and each lane's bars."""
        lanes, length = self.intervals.lanes(), self.intervals.length
        starts = sorted({each.start for intervals in lanes.values() for each in intervals})
        days = (length * math.ceil(86_400 * 2**n / length) for n in range(16))
        sizes = (length, *(size for size in BAR_SECONDS if size % length == 0), *days)
        for size in sizes:
            if len({self._slot(start, size) for start in starts}) <= MAX_BARS:
                break
        slots = {start: self._slot(start, size) for start in starts}
        firsts = {slots[start]: start for start in reversed(starts)}
        bars = {lane_id: {slot: Bar() for slot in sorted(firsts)} for lane_id in lanes}
        for lane_id, intervals in lanes.items():
            for each in intervals:
                bar = bars[lane_id][slots[each.start]]
                bar.volume += each.volume
                bar.watched += each.watched
                bar.occupied += each.occupancy * each.watched if each.watched else 0
                bar.marks.update(self.intervals.marks(each))
        return sorted(firsts.values()), size, {k: list(v.values()) for k, v in bars.items()}

    def moment(self, stamp: Stamp, *, precise: bool = False) -> str:
        if stamp > EARLIEST_DATE:
            exact = precise or self.intervals.length % 60
            return f"{self.intervals.local(stamp):%Y-%m-%d %H:%M{':%S' if exact else ''}}"
        minutes, rest = divmod(int(seconds(stamp)), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"

    def _slot(self, start: Stamp, size: float) -> int:
        """Bars of over an hour follow the local clock. Shorter ones keep a repeated hour apart."""
        offset = self.intervals.local(start).utcoffset()
        east = offset.total_seconds() if offset else 0
        return (start + nanoseconds(east if size > 3600 else east % 3600)) // nanoseconds(size)

    def _take_passage(self, passage: Passage) -> None:
        lane_id, stay = passage.lane_id, seconds(passage.end - passage.start)
        gap = seconds(passage.start - self._last_end.get(lane_id, -EARLIEST_DATE))
        self._last_end[lane_id] = passage.end
        self._sensors[lane_id].update(passage.sensors)
        has = self._sensors[lane_id] - {"coupler"}
        used = [name for name in passage.sensors if name in has]
        usual = self._confidence.get(lane_id, 0.98 if len(has) > 1 else passage.confidence)
        self._confidence[lane_id] = usual + 0.05 * (passage.confidence - usual)
        checks = {
            "low confidence": passage.confidence < MIN_CONFIDENCE * usual,
            # A lone loop may be in pulse mode, where every vehicle is brief.
            "very brief": stay < MIN_STAY and len(has) > 1,
            "right behind the last, so perhaps its trailer": 0 <= gap < MIN_GAP,
            "very long, so perhaps several vehicles": stay > MAX_STAY,
            f"seen by the {''.join(used)} alone": len(used) == 1 and len(has) > 1,
        }
        if reasons := [reason for reason, holds in checks.items() if holds]:
            self.doubt_counts[lane_id] += 1
            identity = (passage.start, lane_id, passage.run_id, passage.sequence)
            priority = len(reasons) - passage.confidence
            doubt = Doubt(priority, *identity, stay, passage.confidence, "; ".join(reasons))
            keep = heapq.heappush if len(self.doubts) < MAX_LISTED else heapq.heappushpop
            keep(self.doubts, doubt)


def _covered(interval: Interval) -> float:
    """How much of it the recording covers."""
    failed = map(sum, zip(interval.silent, interval.left_out, strict=True))
    return float(max(interval.watched, *failed))


def _runs(intervals: Iterable[Interval], sensor: int) -> list[tuple[Stamp, Stamp]]:
    groups = groupby(intervals, lambda each: bool(each.silent[sensor] or each.left_out[sensor]))
    runs = (list(run) for failed, run in groups if failed)
    return [(run[0].start, run[-1].start + nanoseconds(run[-1].length)) for run in runs]


def duration(length: float) -> str:
    units = ((86_400, 2, "days"), (3600, 1, "h"), (60, 1, "min"), (1, 0, "s"))
    size, _, name = next(unit for unit in units if length >= unit[0] * unit[1])
    return f"{round(length / size, 1):g} {name}"


@contextmanager
def lane_report(
    path: Path, name: str, settings: PassageSettings, notices: Callable[[], Iterable[str]]
) -> Iterator[Callable[[Stamp, Sample | None, Sequence[Result]], None]]:
    """Take each step of a replay, and then write the page."""
    lanes = TollLanes(settings)
    yield lanes.take
    starts, bar_seconds, bars = lanes.bars()
    by_lane = lanes.intervals.lanes()
    intervals = [each for of_lane in by_lane.values() for each in of_lane]
    end = max((each.start + nanoseconds(each.length) for each in intervals), default=0)
    write_page(
        path,
        "toll_lane.html",
        name=Path(name).name or name,
        lanes=lanes,
        by_lane=by_lane,
        starts=starts,
        end=end,
        zone=(settings.time_zone or "UTC") if end > EARLIEST_DATE else "",
        bars=bars,
        bar_seconds=bar_seconds,
        tick_step=max(math.ceil(len(starts) / MAX_TICKS), 1),
        marked=sum(bool(lanes.intervals.marks(each)) for each in intervals),
        interval_count=len(intervals),
        duration=duration,
        notices=list(notices()),
        model=Path(settings.model).name or "default",
    )
