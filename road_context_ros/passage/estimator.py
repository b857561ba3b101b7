"""The object that the node, `process`, `predict` and `evaluate` all drive."""

from collections.abc import Iterable
from itertools import compress
from uuid import uuid4

from road_context_ros.core import streams
from road_context_ros.core.errors import InputError
from road_context_ros.core.estimator import Estimator
from road_context_ros.core.results import Passage
from road_context_ros.core.samples import GATE_SENSORS, Frame, GateSignals, Reading, Sample
from road_context_ros.core.signal_frames import (
    CLEAR,
    CORRELATION,
    FRAME_RATE,
    LOOP,
    OCCUPIED,
    SHIELD,
    frame_at,
    time_of,
)
from road_context_ros.core.stamps import Stamp
from road_context_ros.passage.camera import CameraSensors
from road_context_ros.passage.detector import Detection
from road_context_ros.passage.inductance import InductanceSwitch
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.timeline import FrameGrid

GRACE_FRAMES = 2
"""How long a frame waits for other topics, and for a sample that is on its way."""
OFFLINE_BATCH = 4096


class PassageEstimator(Estimator):
    """`batch` is how many frames to gather for the network. It changes when results come only."""

    def __init__(self, model: PassageModel, settings: PassageSettings, *, batch: int = 1) -> None:
        self._model, self._settings, self._batch = model, settings, batch
        self._run_id = uuid4().hex
        self._counts: dict[str, int] = {}
        self.reset()

    def reset(self) -> None:
        """The count goes on, so that no sequence number of this run is used twice."""
        self._timelines: dict[str, FrameGrid] = {}
        self._previews: dict[str, FrameGrid] = {}
        self._published_until: dict[str, int] = {}
        self._origin: Stamp = 0
        self._frame_id = ""
        self._in_gate_signals: set[int] = set()
        self._lagging: set[str] = set()
        self._switch = InductanceSwitch(self._settings)
        self._camera = CameraSensors(self._settings.region())

    def step(self, sample: Sample) -> list[Passage]:
        states = self._sensor_states(sample)
        if not self._timelines:
            self._origin = sample.time
        self._frame_id = sample.frame_id or self._frame_id
        frame = frame_at(sample.time - self._origin)
        lane = sample.lane if isinstance(sample, GateSignals) else ""
        if (timeline := self._timelines.get(lane)) is None:
            timeline = self._timelines[lane] = FrameGrid(self._model, self._settings, frame)
        if frame < timeline.frame - FRAME_RATE:
            self._lagging.add(sample.stream.topic)
        else:
            self._lagging.discard(sample.stream.topic)
        self._previews.pop(lane, None)
        timeline.report(frame, states)
        return self._publish(lane, timeline.fix_until(frame - GRACE_FRAMES, self._batch))

    def advance(self, stamp: Stamp) -> list[Passage]:
        """Silence is played on a copy, so that a sample from within it still has its place."""
        passages = []
        for lane, timeline in self._timelines.items():
            preview = self._previews[lane] = self._previews.get(lane) or timeline.fork()
            frame = frame_at(stamp - self._origin) - GRACE_FRAMES
            passages += self._publish(lane, preview.fix_until(frame))
        return passages

    def finish(self) -> list[Passage]:
        return [
            passage
            for lane, timeline in self._timelines.items()
            for passage in self._publish(lane, timeline.finish())
        ]

    def notices(self) -> list[str]:
        timelines = (self._timelines | self._previews).values()
        return [notice for timeline in timelines for notice in timeline.notices()] + [
            f"{topic} is stamped over a second behind the other inputs; give them one clock"
            for topic in sorted(self._lagging)
        ]

    def _sensor_states(self, sample: Sample) -> dict[int, int]:
        if isinstance(sample, GateSignals):
            states = (sample.loop, sample.shield, sample.correlation, sample.coupler)
            # A sensor that this message has never carried may have a topic of its own.
            self._in_gate_signals.update(compress(range(len(states)), states))
            return {sensor: int(states[sensor]) for sensor in self._in_gate_signals}
        if isinstance(sample, Frame):
            hidden, changing = self._camera.read(sample.time, sample.image)
            occupied = {SHIELD: hidden, CORRELATION: changing}
        elif isinstance(sample, Reading) and sample.stream == streams.GATE_INDUCTANCE:
            occupied = {LOOP: self._switch.read(sample.time, sample.value)}
        elif isinstance(sample, Reading) and sample.stream.name in GATE_SENSORS:
            occupied = {GATE_SENSORS.index(sample.stream.name): bool(sample.value)}
        else:
            raise InputError(f"passage has no use for {sample.stream.topic}")
        return {sensor: OCCUPIED if value else CLEAR for sensor, value in occupied.items()}

    def _publish(self, lane: str, detections: Iterable[Detection]) -> list[Passage]:
        passages = []
        for detection in detections:
            assert detection.stop is not None
            if detection.start < self._published_until.get(lane, detection.start):
                continue  # A preview has given it already.
            self._published_until[lane] = detection.stop
            self._counts[lane] = self._counts.get(lane, 0) + 1
            end = self._origin + time_of(detection.stop)
            passage = Passage(
                stamp=end,
                frame_id=self._frame_id,
                lane_id="/".join(filter(None, (self._settings.lane_id, lane))),
                run_id=self._run_id,
                sequence=self._counts[lane],
                start=self._origin + time_of(detection.start),
                end=end,
                confidence=detection.confidence,
                sensors=tuple(compress(GATE_SENSORS, detection.sensors)),
            )
            passages.append(passage)
        return passages


def find_passages(
    model: PassageModel, settings: PassageSettings, samples: Iterable[Sample]
) -> list[Passage]:
    """The passages of one whole recording."""
    estimator = PassageEstimator(model, settings, batch=OFFLINE_BATCH)
    passages = [passage for sample in samples for passage in estimator.step(sample)]
    return passages + estimator.finish()
