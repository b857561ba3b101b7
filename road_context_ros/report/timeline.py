"""Each output of a drive as a row of coloured spans. It grows with changes, not with results."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from road_context_ros.core.results import (
    Activity,
    Classified,
    CollisionWarning,
    DriverAttention,
    DriverState,
    Lane,
    Passage,
    Result,
    RoadType,
)
from road_context_ros.core.stamps import seconds
from road_context_ros.core.status import Status
from road_context_ros.report.charts import Chart
from road_context_ros.viz.captions import (
    ALERT_COLOURS,
    BLUE,
    GREEN,
    GREY,
    TITLES,
    UNKNOWN,
    Caption,
    Colour,
    Measured,
    caption,
)

MAX_POINTS = 600
MAX_MARKS = 500
QUIET = (124, 134, 150)
SLOW, FAST = (70, 130, 150), (130, 230, 240)
FASTEST = 33.0
"""The speed, in m/s, that is drawn brightest."""
ACTIVITY_COLOURS = {
    Activity.SAFE: GREEN,
    Activity.TEXTING_RIGHT: (255, 128, 160),
    Activity.PHONE_RIGHT: (196, 148, 255),
    Activity.TEXTING_LEFT: (255, 184, 208),
    Activity.PHONE_LEFT: (150, 140, 255),
    Activity.RADIO: (110, 220, 230),
    Activity.DRINKING: BLUE,
    Activity.REACHING_BEHIND: (240, 170, 110),
    Activity.HAIR_MAKEUP: (232, 140, 232),
    Activity.TALKING: (200, 220, 120),
}


class State(NamedTuple):
    name: str
    colour: Colour


@dataclass
class Span:
    state: State
    start: float
    end: float


@dataclass
class TimelineRow:
    spans: list[Span] = field(default_factory=list)
    confidences: list[tuple[float, float]] = field(default_factory=list)
    """Times and confidences, thinned to what a page can show."""
    marks: list[Span] = field(default_factory=list)
    """The incidents, which are too brief to be spans."""
    charts: dict[str, Chart] = field(default_factory=dict)
    counted: bool = False
    """Its spans are things to count, not a state that lasts until the next."""
    _spacing: float = 0.0

    def hold(self, time: float, state: State) -> None:
        if self.spans:
            self.spans[-1].end = time = max(time, self.spans[-1].start)
        if not self.spans or self.spans[-1].state != state:
            self.spans.append(Span(state, time, time))

    def plot(self, time: float, confidence: float) -> None:
        points = self.confidences
        if not points or time - points[-1][0] >= self._spacing:
            points.append((time, 0.0 if math.isnan(confidence) else confidence))
        if len(points) > MAX_POINTS:
            del points[1::2]
            self._spacing = (time - points[0][0]) / len(points)

    def mark(self, time: float, state: State) -> None:
        if len(self.marks) < MAX_MARKS:
            self.marks.append(Span(state, time, time))

    def chart(self, title: str, unit: str, min_top: float, *, signed: bool) -> Chart:
        if title not in self.charts:
            self.charts[title] = Chart(unit, min_top, signed=signed)
        return self.charts[title]

    def totals(self) -> list[tuple[State, float]]:
        """The seconds spent in each state, longest first."""
        totals = defaultdict[State, float](float)
        for span in self.spans:
            totals[span.state] += span.end - span.start
        return sorted(totals.items(), key=lambda total: -total[1])


class Timeline:
    """A row of spans for each of a drive's outputs."""

    def __init__(self) -> None:
        self.tracks: dict[str, TimelineRow] = {}

    def add_state(self, time: float, result: Classified) -> None:
        for title, state in _states(result):
            self.tracks.setdefault(title, TimelineRow()).hold(time, state)
        self.track_of(result).plot(time, result.confidence)

    def track_of(self, result: Result) -> TimelineRow:
        return self.tracks.setdefault(TITLES[result.task], TimelineRow())

    def add_measured(self, time: float, result: Measured) -> None:
        track = self.track_of(result)
        rough = result.approximate and result.status is Status.OK
        if isinstance(result, Lane):
            track.chart("Offset", "m", 0.5, signed=True).add(time, result.offset, rough=rough)
            steering = math.degrees(result.steering_angle)
            track.chart("Steering", "deg", 1, signed=True).add(time, steering, rough=rough)
        elif isinstance(result, CollisionWarning):
            chart = track.chart("Nearest in our path", "m", 10, signed=False)
            chart.add(time, result.distance, rough=rough)

    def add_attention(self, time: float, result: DriverAttention) -> None:
        track = self.track_of(result)
        unknown = State(f"{UNKNOWN}: {result.reason}", QUIET)
        track.hold(time, unknown if result.status else State("Face seen", BLUE))
        turned = math.degrees(result.angle_from_usual)
        track.chart("Head turned", "deg", 10, signed=False).add(time, turned, rough=False)
        closed = track.chart("Eyes closed, last minute", "%", 10, signed=False)
        closed.add(time, 100 * result.perclos, rough=False)

    def add_passage(self, end: float, passage: Passage) -> None:
        title = f"Passages, lane {passage.lane_id}" if passage.lane_id else "Passages"
        start = max(end - seconds(passage.end - passage.start), 0)
        track = self.tracks.setdefault(title, TimelineRow(counted=True))
        track.spans.append(Span(State("Vehicle", BLUE), start, end))

    def close(self, end: float) -> None:
        for track in self.tracks.values():
            if not track.counted:
                track.spans[-1].end = end


def state_of(said: Caption) -> State:
    if said.headline == UNKNOWN:
        return State(f"{said.headline}: {said.detail}", QUIET)
    return State(said.headline, QUIET if said.colour == GREY else said.colour)


def headline(result: Classified) -> State:
    if not result.label:
        return State(f"{UNKNOWN}: {result.reason}", QUIET)
    state = state_of(caption(result))
    if isinstance(result, DriverState):
        return state._replace(colour=ACTIVITY_COLOURS[result.activity])
    return state


def _states(result: Classified) -> Iterator[tuple[str, State]]:
    yield caption(result).title, headline(result)
    if isinstance(result, RoadType):
        share = min(result.advised_speed / FASTEST, 1)
        red, green, blue = (round(a + share * (b - a)) for a, b in zip(SLOW, FAST, strict=True))
        yield "Advised speed", State(f"{3.6 * result.advised_speed:.0f} km/h", (red, green, blue))
    if isinstance(result, DriverState):
        colour = ALERT_COLOURS.get(result.alert, QUIET)
        yield "Driver alert", State(result.alert.name.capitalize(), colour)
