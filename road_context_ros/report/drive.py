"""The report of `process`."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Classified, DriverAttention, Passage, Result
from road_context_ros.core.samples import Frame, Sample
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.streams import CABIN, FRONT, Stream
from road_context_ros.io.cadence import Cadence
from road_context_ros.registry import find_task
from road_context_ros.report.key_frames import KeyFrames
from road_context_ros.report.page import THUMBNAIL_SIDE, write_page
from road_context_ros.report.privacy import MayShow
from road_context_ros.report.timeline import State, Timeline, headline, state_of
from road_context_ros.viz.captions import TITLES, Caption, Measured, caption
from road_context_ros.viz.dashboard import Dashboard
from road_context_ros.viz.events import EventDetector

MAX_EVENTS = 500
MAX_TICKS = 10
TICK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)


class Event(NamedTuple):
    time: float
    caption: Caption


class Drive:
    """What is kept of a replay. Times are seconds since its first sample arrived."""

    def __init__(self, may_show: MayShow, *, show_cabin: bool) -> None:
        self.origin: Stamp | None = None
        self.duration = 0.0
        self.results = 0
        self.timeline = Timeline()
        self.inputs = defaultdict[Stream, Cadence](Cadence)
        self.key_frames = defaultdict[Stream, KeyFrames](lambda: KeyFrames(may_show))
        self.events: list[Event] = []
        self.event_count = 0
        self._hides_cabin = False
        self._show_cabin = show_cabin
        self._detector = EventDetector()
        self._dashboard = Dashboard()
        self._incidents: list[State] = []
        """Those that began in this step."""
        self._states: dict[str, State] = {}
        self._lane_lag: Stamp = 0

    @property
    def hides_cabin(self) -> bool:
        return self._hides_cabin or any(frames.withheld for frames in self.key_frames.values())

    def take(self, clock: Stamp, sample: Sample | None, results: Sequence[Result]) -> None:
        self.origin = clock if self.origin is None else self.origin
        self.duration = max(self.duration, seconds(clock - self.origin))
        self.results += sum(not result.secondary for result in results)
        self._dashboard.take(sample, results)
        self._incidents = []
        if sample:
            self.inputs[sample.stream].add(clock)
            if sample.stream in find_task(Passage.task).streams and sample.stamp is not None:
                self._lane_lag = clock - sample.stamp
        for result in results:
            if isinstance(result, Passage):
                # A passage is announced after it has ended.
                end = seconds(result.end + self._lane_lag - self.origin)
                self.duration = max(self.duration, end)
                self.timeline.add_passage(end, result)
                self._note(end, _passage_caption(result))
            elif isinstance(result, Classified):
                self._take_state(result)
            elif isinstance(result, DriverAttention):
                self.timeline.add_attention(self.duration, result)
            elif isinstance(result, Measured):
                self._take_measured(result)
        if isinstance(sample, Frame):
            self._take_image(sample)

    def _take_state(self, result: Classified) -> None:
        self.timeline.add_state(self.duration, result)
        self._states[result.task] = headline(result)
        if said := self._detector.state(result):
            self._note(self.duration, said)

    def _take_measured(self, result: Measured) -> None:
        detector, track = self._detector, self.timeline.track_of(result)
        if state := detector.state(result):
            settling = seconds(result.stamp - detector.began[result.task])
            track.hold(self.duration - settling, state_of(state))
        self.timeline.add_measured(self.duration, result)
        for said in detector.incidents(result):
            self._note(self.duration, said)
            self._incidents.append(state_of(said))
            track.mark(self.duration, state_of(said))

    def _take_image(self, frame: Frame) -> None:
        if frame.stream is CABIN and not self._show_cabin:
            self._hides_cabin = True
            return
        states = [s for task, s in self._states.items() if frame.stream in find_task(task).streams]
        drawn = frame.image
        if frame.stream is FRONT:  # It is drawn only if it is kept.
            drawn = CameraImage(lambda: self._dashboard.road(THUMBNAIL_SIDE))
        states += self._incidents
        self.key_frames[frame.stream].offer(self.duration, frame.image, drawn, states)

    def _note(self, moment: float, said: Caption) -> None:
        self.event_count += 1
        if len(self.events) < MAX_EVENTS:
            self.events.append(Event(moment, said))


def _passage_caption(passage: Passage) -> Caption:
    lane = f"lane {passage.lane_id}, " if passage.lane_id else ""
    detail = f"{lane}took {seconds(passage.end - passage.start):.1f} s"
    return caption(passage)._replace(headline=f"Vehicle {passage.sequence}", detail=detail)


def _ticks(duration: float) -> range:
    least = duration / MAX_TICKS
    step = next((step for step in TICK_STEPS if step >= least), 3600 * math.ceil(least / 3600))
    return range(0, math.floor(0.97 * duration) + 1, step)


@contextmanager
def drive_report(
    path: Path,
    name: str,
    models: Mapping[str, str],
    notices: Callable[[], Iterable[str]],
    may_show: MayShow = lambda _: False,
    *,
    show_cabin: bool,
) -> Iterator[Callable[[Stamp, Sample | None, Sequence[Result]], None]]:
    """Take each step of a replay, and then write the page. `models` has each task's folder."""
    drive, began = Drive(may_show, show_cabin=show_cabin), time.perf_counter()
    yield drive.take
    drive.timeline.close(drive.duration)
    write_page(
        path,
        "drive.html",
        name=Path(name).name or name,
        drive=drive,
        ticks=_ticks(drive.duration),
        took=time.perf_counter() - began,
        notices=list(notices()),
        models={TITLES[task]: Path(folder).name or "default" for task, folder in models.items()},
    )
