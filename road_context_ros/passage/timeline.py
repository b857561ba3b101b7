"""Lays one lane's reports, which come at any rate or only on change, on a grid of frames."""

from bisect import insort
from collections.abc import Mapping
from copy import deepcopy
from math import ceil

from road_context_ros.core.results import SensorStatus
from road_context_ros.core.samples import GATE_SENSORS
from road_context_ros.core.sensor_spans import SensorSpan, Statuses, append_span
from road_context_ros.core.signal_frames import ABSENT, COUPLER, FRAME_RATE
from road_context_ros.passage.detector import Detection, PassageDetector
from road_context_ros.passage.health import SensorHealth
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.settings import PassageSettings

FAULTY = -1
"""In a report, in place of a state: the sensor's own input is unusable."""


class FrameGrid:
    """Gives the detector each frame's states, and keeps the spans in which sensors were used."""

    def __init__(
        self, model: PassageModel, settings: PassageSettings, first_frame: int, health: SensorHealth
    ) -> None:
        self._model, self._settings, self.health = model, settings, health
        self.detector = PassageDetector(model, first_frame)
        self.frame = self._last_report = first_frame
        """The first frame that is not yet fixed."""
        self.spans: list[SensorSpan] = []
        """In frames. Whoever reads them empties the list."""
        self._reports: list[tuple[int, dict[int, int]]] = []
        self._states = [ABSENT] * len(GATE_SENSORS)
        self._statuses: list[int] = [SensorStatus.NONE] * len(GATE_SENSORS)
        self._timeouts: dict[int, float] = {}
        self._deadlines: dict[int, int] = {}
        self._unheard: set[int] = set()

    def retune(self, model: PassageModel, settings: PassageSettings) -> None:
        """The settings hold from each sensor's next report, and the model once the lane is idle."""
        self._model, self._settings = model, settings
        if not settings.check_sensors:
            self.health = SensorHealth()

    def report(self, frame: int, states: Mapping[int, int], timeout: float = 0.0) -> None:
        """From `frame` on, these sensors read `states`. One that is late counts from now.

        `timeout` is for sensors that send steadily, whatever the heartbeat is set to.
        """
        frame = max(frame, self.frame)
        self._last_report = max(self._last_report, frame)
        self._timeouts.update(dict.fromkeys(states, self._settings.heartbeat or timeout))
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
                states = self.health.observe(states, stop - self.frame)
            if self.detector.model is not self._model and self.detector.idle:
                self.detector = PassageDetector(self._model, self.frame)
            self.detector.hold(states, stop - self.frame)
            statuses = _with_left_out(self._statuses, self._states, states)
            append_span(self.spans, SensorSpan(self.frame, stop, statuses))
            self.frame = stop
        return self.detector.run() if self.detector.queued >= batch else []

    def finish(self) -> list[Detection]:
        stop = max(self._last_report + 1, self.frame)
        return self.fix_until(stop, batch=2**62) + self.detector.finish(stop)

    def fork(self) -> "FrameGrid":
        shared = (self._model, self.detector.model, self._settings)
        return deepcopy(self, {id(each): each for each in shared})

    def newest(self) -> tuple[tuple[int, ...], Statuses]:
        """The states as they are used, and the statuses, with reports that are not yet fixed."""
        states, statuses = list(self._states), list(self._statuses)
        for _, report in self._reports:
            _apply(report, states, statuses)
        used = self.health.trusted(tuple(states))
        return used, _with_left_out(statuses, states, used)

    def notices(self) -> list[str]:
        notices = self.health.notices()
        for sensor, status in enumerate(self._statuses):
            if status == SensorStatus.SILENT:
                timeout = self._timeouts[sensor]
                cause = (
                    f"no message for {timeout:g} s" if sensor in self._unheard else "it is absent"
                )
                notices.append(f"{GATE_SENSORS[sensor]} is left out: {cause}")
        if not any(self.newest()[0][:COUPLER]):
            notices.append("nothing can be counted without a loop, shield or correlation signal")
        return notices

    def _apply_due(self) -> None:
        while self._reports and self._reports[0][0] <= self.frame:
            report = self._reports.pop(0)[1]
            _apply(report, self._states, self._statuses)
            self._unheard.difference_update(report)
            for sensor in report:
                patience = self._timeouts[sensor] or self._settings.interval
                self._deadlines[sensor] = self.frame + ceil(patience * FRAME_RATE) + 1
        for sensor in [at for at, deadline in self._deadlines.items() if deadline <= self.frame]:
            del self._deadlines[sensor]
            if self._timeouts[sensor] and self._statuses[sensor]:
                self._states[sensor], self._statuses[sensor] = ABSENT, SensorStatus.SILENT
                self._unheard.add(sensor)
            elif self._states[sensor] and sensor != COUPLER:  # Trailers may be rare.
                self._statuses[sensor] = SensorStatus.QUIET


def _apply(report: Mapping[int, int], states: list[int], statuses: list[int]) -> None:
    for sensor, state in report.items():
        states[sensor] = max(state, ABSENT)
        if state:
            statuses[sensor] = SensorStatus.LEFT_OUT if state == FAULTY else SensorStatus.OK
        elif statuses[sensor]:
            statuses[sensor] = SensorStatus.SILENT


def _with_left_out(statuses: list[int], states: list[int], used: tuple[int, ...]) -> Statuses:
    if tuple(states) == used:
        return tuple(statuses)
    return tuple(
        status if state == kept else SensorStatus.LEFT_OUT
        for status, state, kept in zip(statuses, states, used, strict=True)
    )
