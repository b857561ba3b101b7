"""One lane over time: from its sensors' reports to numbered passages and counts."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress
from uuid import uuid4

from road_context_ros.core.results import LaneCounts, Passage, SensorStatus
from road_context_ros.core.samples import GATE_SENSORS
from road_context_ros.core.sensor_spans import SensorSpan, Statuses, all_as, can_count
from road_context_ros.core.signal_frames import ABSENT, FRAME_RATE, frame_at, time_of
from road_context_ros.core.stamps import SECOND, Stamp, nanoseconds
from road_context_ros.core.status import Status
from road_context_ros.io.time_zones import chosen_zone
from road_context_ros.passage.counter import MAX_OUTAGE, Interval, LaneCounter
from road_context_ros.passage.detector import Detection
from road_context_ros.passage.health import SensorHealth
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.timeline import FrameGrid

GRACE_FRAMES = 2
"""How long a frame waits for other topics, and for a sample that is on its way."""
COUNTS_PERIOD = SECOND
RESENT_WITHIN = 10 * SECOND
"""After a restart, stamps that go back further are on another clock, and not sent again."""
RECONNECT_TIME = 2 * SECOND
UNKNOWN_STATES = (ABSENT,) * len(GATE_SENSORS)

LaneResult = Passage | LaneCounts


@dataclass
class Run:
    """What the lanes of one estimator share. It outlives a change of parameters."""

    model: PassageModel
    settings: PassageSettings
    batch: int
    counts: bool
    id: str = field(default_factory=lambda: uuid4().hex)
    frame_id: str = ""
    camera_region: tuple[float, ...] = (math.nan,) * 4
    camera_status: Status = Status.OK


class TollLane:
    """It is live from `start` to `finish`. In between, it keeps what is needed to go on."""

    def __init__(self, lane_id: str, run: Run) -> None:
        self.lane_id, self._run = lane_id, run
        settings = run.settings
        self.counter = LaneCounter(nanoseconds(settings.interval), chosen_zone(settings.time_zone))
        self._grid: FrameGrid | None = None
        self._preview: FrameGrid | None = None
        self._origin = self._now = self._last_report = 0
        self._health = SensorHealth()
        self._held: dict[int, int] = {}
        self._repeats = False
        """Its sensors say the same twice, so they do not send only on change."""
        self._told: tuple[object, ...] = ()

    @property
    def live(self) -> bool:
        return self._grid is not None

    def retune(self) -> None:
        """Take up the run's new model and settings, with no break in what is seen."""
        settings = self._run.settings
        self.counter.change_intervals(
            nanoseconds(settings.interval), chosen_zone(settings.time_zone)
        )
        for grid in filter(None, (self._grid, self._preview)):
            grid.retune(self._run.model, settings)

    def start(self, origin: Stamp, stamp: Stamp, states: Mapping[int, int]) -> None:
        """Go live with a first report. Frames count from `origin`, when the input began."""
        counter, pause = self.counter, stamp - self._now
        if stamp < max(self._last_report, (counter.watched_until or 0) - RESENT_WITHIN):
            counter.restart()
            self._held, self._health, self._now = {}, SensorHealth(), stamp
        elif pause > RECONNECT_TIME and self._missed_changes(states):
            counter.forget_vehicle()
            self._held = {}
        if pause > MAX_OUTAGE:
            self._held = {}
        run, frame = self._run, frame_at(stamp - origin)
        self._origin = origin
        self._grid = FrameGrid(run.model, run.settings, frame, self._health)
        self._grid.report(frame, self._held | dict(states))
        # Until its first event, a controller's channel has only been quiet.
        status = SensorStatus.QUIET if stamp - origin > counter.length else SensorStatus.OK
        if frame:
            before = all_as(status, self._grid.newest()[1])
            counter.watch(SensorSpan(origin, self._stamp(frame), before))

    def is_behind(self, stamp: Stamp) -> bool:
        return bool(self._grid and frame_at(stamp - self._origin) < self._grid.frame - FRAME_RATE)

    def report(self, stamp: Stamp, states: Mapping[int, int], timeout: float) -> list[LaneResult]:
        assert self._grid
        self._repeats = self._repeats or states.items() <= self._held.items()
        self._held.update(states)
        self._preview, self._last_report = None, stamp
        frame = frame_at(stamp - self._origin)
        self._grid.report(frame, states, timeout)
        return self._advance(self._grid, stamp, self._run.batch)

    def advance(self, stamp: Stamp) -> list[LaneResult]:
        """Silence is played on a copy, so that a sample from within it still has its place."""
        if not self._grid:
            return []
        self._preview = self._preview or self._grid.fork()
        return self._advance(self._preview, stamp, 1)

    def finish(self, end: Stamp) -> list[LaneResult]:
        """A vehicle that is still there is counted. The counts run on to the input's `end`."""
        results: list[LaneResult] = []
        if grid := self._preview or self._grid:
            results += self._admit(grid, grid.finish())
            grid.fix_until(frame_at(end - self._origin), batch=2**62)
            self._admit(grid, ())
            self._grid, self._preview, self._health = None, None, grid.health
        self._now = max(self._now, self.counter.watched_until or 0)
        return results + self._closed(self.counter.close_all())

    def recount(self, entry: Passage | SensorSpan) -> list[LaneResult]:
        """Take a journal's entries, in order of their starts."""
        counter, self._now = self.counter, entry.start
        if isinstance(entry, SensorSpan):
            counter.watch(entry)
            return self._closed(counter.close(entry.start))
        if counter.watched_until is None:
            counter.watch(SensorSpan(entry.start, entry.end, counter.statuses))
        closed = self._closed(counter.close(entry.start))
        counter.count(entry.start, entry.end)
        counter.total = max(counter.total, entry.sequence)
        return [*closed, entry]

    def notices(self) -> list[str]:
        grid = self._preview or self._grid
        return grid.notices() if grid else []

    def counts(self, stamp: Stamp) -> LaneCounts:
        run, counter, last = self._run, self.counter, self.counter.interval
        occupied, states, statuses = self._state()
        fault = run.camera_status if SensorStatus.LEFT_OUT in statuses else Status.OK
        return LaneCounts(
            stamp=stamp,
            frame_id=run.frame_id,
            lane_id=self.lane_id,
            run_id=run.id,
            status=Status.OK if can_count(statuses) else fault or Status.STALE,
            occupied=occupied,
            total=counter.total,
            current_count=counter.current_count,
            sensor_states=states,
            sensor_statuses=statuses,
            camera_region=run.camera_region,
            interval_sequence=last.sequence,
            interval_start=last.start,
            interval_length=last.length,
            interval_count=last.volume,
            interval_occupancy=last.occupancy,
            interval_watched=last.watched,
            interval_silent=last.silent,
            interval_left_out=last.left_out,
        )

    def _missed_changes(self, states: Mapping[int, int]) -> bool:
        """Of sensors that send only on change, exactly one differs in each message."""
        changes = sum(state != self._held.get(sensor) for sensor, state in states.items())
        return bool(self._held) and not self._repeats and changes != 1

    def _state(self) -> tuple[bool, tuple[int, ...], Statuses]:
        if grid := self._preview or self._grid:
            return grid.detector.occupied_since is not None, *grid.newest()
        return False, UNKNOWN_STATES, all_as(SensorStatus.SILENT, self.counter.statuses)

    def _advance(self, grid: FrameGrid, stamp: Stamp, batch: int) -> list[LaneResult]:
        self._now = max(self._now, stamp)
        frame = frame_at(stamp - self._origin) - GRACE_FRAMES
        results: list[LaneResult] = [*self._admit(grid, grid.fix_until(frame, batch))]
        since = grid.detector.occupied_since
        decided = self._stamp(grid.detector.decided_until(grid.frame))
        closed = self.counter.close(decided, None if since is None else self._stamp(since))
        results += self._closed(closed)
        if self._run.counts:
            gist = (self._now // COUNTS_PERIOD, self.counter.total, self._state())
            if gist != self._told:
                self._told = gist
                results.append(self.counts(self._now))
        return results

    def _admit(self, grid: FrameGrid, detections: Iterable[Detection]) -> list[Passage]:
        for start, end, statuses in grid.spans:
            self.counter.watch(SensorSpan(self._stamp(start), self._stamp(end), statuses))
        grid.spans.clear()
        passages = []
        for detection in detections:
            assert detection.stop is not None
            start, end = self._stamp(detection.start), self._stamp(detection.stop)
            if self.counter.admit(start, end):
                passage = Passage(
                    stamp=end,
                    frame_id=self._run.frame_id,
                    lane_id=self.lane_id,
                    run_id=self._run.id,
                    sequence=self.counter.total,
                    start=start,
                    end=end,
                    confidence=detection.confidence,
                    sensors=tuple(compress(GATE_SENSORS, detection.sensors)),
                )
                passages.append(passage)
        return passages

    def _closed(self, intervals: Iterable[Interval]) -> list[LaneResult]:
        return [self.counts(self._now) for _ in intervals if self._run.counts]

    def _stamp(self, frame: int) -> Stamp:
        return self._origin + time_of(frame)
