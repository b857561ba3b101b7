"""The object that the node, `process`, `predict` and `evaluate` all drive."""

from collections.abc import Iterable
from itertools import compress

from road_context_ros.core import streams
from road_context_ros.core.errors import InputError
from road_context_ros.core.estimator import Estimator
from road_context_ros.core.results import LaneCounts, Passage
from road_context_ros.core.samples import GATE_SENSORS, Frame, GateSignals, Reading, Sample
from road_context_ros.core.signal_frames import CLEAR, CORRELATION, LOOP, OCCUPIED, SHIELD
from road_context_ros.core.stamps import Stamp
from road_context_ros.io.journal import JournalEntry
from road_context_ros.passage.camera import CameraSensors
from road_context_ros.passage.inductance import InductanceSwitch
from road_context_ros.passage.lane import LaneResult, Run, TollLane
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.timeline import FAULTY

OFFLINE_BATCH = 4096


class PassageEstimator(Estimator):
    """Gives each lane's passages, and with `counts` its LaneCounts too.

    `batch` is how many frames to gather for the network. It changes only when results come.
    """

    def __init__(
        self,
        model: PassageModel,
        settings: PassageSettings,
        *,
        batch: int = 1,
        counts: bool = False,
    ) -> None:
        self._run = Run(model, settings, batch, counts)
        self._lanes: dict[str, TollLane] = {}
        self._in_gate_signals: dict[str, set[int]] = {}
        self._switch, self._camera = InductanceSwitch(settings), CameraSensors(settings.region())
        self._newest: Stamp = 0
        self._changed: set[TollLane] = set()
        self._notices: dict[TollLane, list[str]] = {}
        self.reset()

    @property
    def settings(self) -> PassageSettings:
        return self._run.settings

    @property
    def live(self) -> bool:
        """It has had a sample since it began or was reset."""
        return self._origin is not None

    def reset(self) -> None:
        """Totals go on. So does what the sensors have learned, unless time has gone back."""
        for lane in self._every_lane():
            if lane.live:
                lane.finish(self._newest)
        self._origin: Stamp | None = None
        self._lagging: set[str] = set()

    def step(self, sample: Sample) -> list[LaneResult]:
        if isinstance(sample, JournalEntry):
            return self._lane(sample.lane).recount(sample.entry)
        if not self.live and sample.time < self._newest:
            self._in_gate_signals.clear()
            self._switch = InductanceSwitch(self.settings)
            self._camera = CameraSensors(self.settings.region())
        states = self._sensor_states(sample)
        if self._origin is None:
            self._origin = self._newest = sample.time
        self._newest = max(self._newest, sample.time)
        self._run.frame_id = sample.frame_id or self._run.frame_id
        channel = sample.lane if isinstance(sample, GateSignals) else ""
        lane = self._lane("/".join(filter(None, (self.settings.lane_id, channel))))
        self._changed.add(lane)
        if not lane.live:
            lane.start(min(self._origin, sample.time), sample.time, states)
        if lane.is_behind(sample.time):
            self._lagging.add(sample.stream.topic)
        else:
            self._lagging.discard(sample.stream.topic)
        timeout = self._camera.timeout if isinstance(sample, Frame) else 0.0
        return lane.report(sample.time, states, timeout)

    def advance(self, stamp: Stamp) -> list[LaneResult]:
        return [result for lane in self._every_lane() for result in lane.advance(stamp)]

    def finish(self) -> list[LaneResult]:
        return [result for lane in self._every_lane() for result in lane.finish(self._newest)]

    def hand_over(self, successor: Estimator) -> list[LaneResult]:
        """Nothing is held back: the successor goes on from here, with its model and settings."""
        assert isinstance(successor, PassageEstimator)
        model, settings = successor._run.model, successor.settings
        old_id = self.settings.lane_id
        vars(successor).update(vars(self))
        self._run.model, self._run.settings = model, settings
        self._switch.retune(settings)
        self._camera.move_to(settings.region())
        for lane in self._every_lane():
            lane.retune()
        if settings.lane_id != old_id and old_id in self._lanes:
            lane = self._lanes[settings.lane_id] = self._lanes.pop(old_id)
            lane.lane_id = settings.lane_id
        return []

    def restore(self, total: int, entries: Iterable[JournalEntry]) -> None:
        """Go on from where a journal ends. `entries` need only cover the last two intervals."""
        lane = self._lane(self.settings.lane_id)
        for entry in entries:
            lane.recount(entry.entry)
        list(lane.counter.close(lane.counter.watched_until or 0))
        lane.counter.total = total

    def counts(self, stamp: Stamp) -> LaneCounts:
        """Of the lane that live topics feed, which a node tells even before their first sample."""
        return self._lane(self.settings.lane_id).counts(stamp)

    def notices(self) -> list[str]:
        # It is asked after every sample, and a log may have thousands of lanes.
        while self._changed:
            lane = self._changed.pop()
            self._notices[lane] = lane.notices()
            if not self._notices[lane]:
                del self._notices[lane]
        notices = [
            f"lane {lane.lane_id}: {notice}" if len(self._lanes) > 1 else notice
            for lane, of_lane in self._notices.items()
            for notice in of_lane
        ]
        if (status := self._run.camera_status) and self.live:
            notices.append(f"the gate camera is left out: {status.reason}")
        return notices + [
            f"{topic} is stamped over a second behind the other inputs; give them one clock"
            for topic in sorted(self._lagging)
        ]

    def _every_lane(self) -> Iterable[TollLane]:
        self._changed.update(self._lanes.values())
        return self._lanes.values()

    def _lane(self, lane_id: str) -> TollLane:
        if lane_id not in self._lanes:
            self._lanes[lane_id] = TollLane(lane_id, self._run)
        return self._lanes[lane_id]

    def _sensor_states(self, sample: Sample) -> dict[int, int]:
        if isinstance(sample, GateSignals):
            states = (sample.loop, sample.shield, sample.correlation, sample.coupler)
            # A sensor that this message has never carried may have a topic of its own.
            carried = self._in_gate_signals.setdefault(sample.lane, set())
            carried.update(compress(range(len(states)), states))
            return {sensor: int(states[sensor]) for sensor in carried}
        if isinstance(sample, Frame):
            status, hidden, changing = self._camera.read(sample.time, sample.image)
            self._run.camera_status, self._run.camera_region = status, self._camera.region
            if status:
                return {SHIELD: FAULTY, CORRELATION: FAULTY}
            occupied = {SHIELD: hidden, CORRELATION: changing}
        elif isinstance(sample, Reading) and sample.stream == streams.GATE_INDUCTANCE:
            occupied = {LOOP: self._switch.read(sample.time, sample.value)}
        elif isinstance(sample, Reading) and sample.stream.name in GATE_SENSORS:
            occupied = {GATE_SENSORS.index(sample.stream.name): bool(sample.value)}
        else:
            raise InputError(f"passage has no use for {sample.stream.topic}")
        return {sensor: OCCUPIED if value else CLEAR for sensor, value in occupied.items()}


def find_passages(
    model: PassageModel, settings: PassageSettings, samples: Iterable[Sample]
) -> list[Passage]:
    """The passages of one whole recording."""
    estimator = PassageEstimator(model, settings, batch=OFFLINE_BATCH)
    results = [result for sample in samples for result in estimator.step(sample)]
    return [result for result in results + estimator.finish() if isinstance(result, Passage)]
