"""Lays one lane's reports, which come at any rate or only on change, on a grid of frames."""

from bisect import insort
from collections.abc import Mapping
from copy import deepcopy
from math import ceil

from road_context_ros.core.samples import GATE_SENSORS
from road_context_ros.core.signal_frames import ABSENT, COUPLER, FRAME_RATE
from road_context_ros.passage.detector import Detection, PassageDetector
from road_context_ros.passage.health import SensorHealth
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.settings import PassageSettings


class FrameGrid:
    def __init__(self, model: PassageModel, settings: PassageSettings, first_frame: int) -> None:
        self._model, self._settings = model, settings
        self._patience = ceil(settings.heartbeat * FRAME_RATE)
        self._detector = PassageDetector(model, first_frame)
        self._health = SensorHealth()
        self.frame = self._last_report = first_frame
        """The first frame that is not yet fixed."""
        self._reports: list[tuple[int, dict[int, int]]] = []
        self._states = [ABSENT] * len(GATE_SENSORS)
        self._deadlines: dict[int, int] = {}
        self._silent: set[int] = set()

    def report(self, frame: int, states: Mapping[int, int]) -> None:
        """From `frame` on, these sensors read `states`. One that is late counts from now."""
        frame = max(frame, self.frame)
        self._last_report = max(self._last_report, frame)
        if self._reports and self._reports[-1][0] == frame:
            self._reports[-1][1].update(states)
        else:
            insort(self._reports, (frame, dict(states)), key=lambda report: report[0])

    def fix_until(self, frame: int, batch: int = 1) -> list[Detection]:
        """Fix the frames before `frame`. The network runs once `batch` steps are waiting."""
        while self.frame < frame:
            self._apply_due()
            stop = min(frame, self._reports[0][0]) if self._reports else frame
            stop = min((stop, *self._deadlines.values()))
            states = tuple(self._states)
            if self._settings.check_sensors:
                states = self._health.observe(states, stop - self.frame)
            self._detector.hold(states, stop - self.frame)
            self.frame = stop
        return self._detector.run() if self._detector.queued >= batch else []

    def finish(self) -> list[Detection]:
        stop = self._last_report + 1
        return self.fix_until(stop, batch=2**62) + self._detector.finish(stop)

    def fork(self) -> "FrameGrid":
        return deepcopy(self, {id(shared): shared for shared in (self._model, self._settings)})

    def notices(self) -> list[str]:
        notices = self._health.notices() + [
            f"{GATE_SENSORS[sensor]} is left out: no message for {self._settings.heartbeat:g} s"
            for sensor in sorted(self._silent)
        ]
        if not self._reports and not any(self._states[:COUPLER]):
            notices.append("nothing can be counted without a loop, shield or correlation signal")
        return notices

    def _apply_due(self) -> None:
        while self._reports and self._reports[0][0] <= self.frame:
            for sensor, state in self._reports.pop(0)[1].items():
                self._states[sensor] = state
                if self._patience:
                    self._silent.discard(sensor)
                    self._deadlines[sensor] = self.frame + self._patience + 1
        for sensor in [at for at, deadline in self._deadlines.items() if deadline <= self.frame]:
            del self._deadlines[sensor]
            if self._states[sensor]:
                self._states[sensor] = ABSENT
                self._silent.add(sensor)
