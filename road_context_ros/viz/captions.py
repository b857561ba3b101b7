"""Each result in a few words and a colour, the same in overlays, RViz and the terminal."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from road_context_ros.core.results import (
    Activity,
    Alert,
    AlertCause,
    Classified,
    CollisionLevel,
    CollisionWarning,
    DriverAttention,
    DriverState,
    Lane,
    Level,
    NarrowingLevel,
    Passage,
    Result,
    Road,
    RoadType,
    Vehicle,
    Vehicles,
)
from road_context_ros.core.stamps import seconds
from road_context_ros.core.status import Status

Colour: TypeAlias = tuple[int, int, int]
Measured: TypeAlias = Lane | Vehicles | CollisionWarning
"""The results that come with every front frame, and are drawn on the road."""

UNKNOWN = "Unknown"
GREY, GREEN, BLUE = (158, 166, 178), (84, 208, 140), (96, 168, 255)
VIOLET, YELLOW, ORANGE, RED = (196, 148, 255), (255, 214, 84), (255, 156, 64), (255, 92, 92)
INK, WHITE = (16, 20, 28), (236, 240, 246)
ROAD_NAMES = {Road.HIGHWAY: "Highway", Road.MAJOR: "Major road", Road.CITY: "City"}
ROAD_COLOURS = {Road.HIGHWAY: BLUE, Road.MAJOR: GREEN, Road.CITY: VIOLET}
LEVELS = {
    Level.LEVEL_1: ("not narrowed", GREEN),
    Level.LEVEL_2: ("narrowed", YELLOW),
    Level.LEVEL_3: ("no room to pass", RED),
}
ALERT_COLOURS = {Alert.NOTICE: YELLOW, Alert.WARNING: ORANGE, Alert.CRITICAL: RED}
COLLISION_COLOURS = {CollisionLevel.WARNING: ORANGE, CollisionLevel.CRITICAL: RED}
TITLES = {
    "road_type": "Road type",
    "narrowing": "Snow narrowing",
    "vehicles": "Vehicles",
    "lane": "Lane",
    "collision": "Collision",
    "attention": "Attention",
    "driver": "Driver",
    "passage": "Passages",
}


class Caption(NamedTuple):
    title: str
    headline: str
    detail: str
    colour: Colour
    confidence: float = math.nan


def caption(result: Result) -> Caption:
    title = TITLES[result.task]
    if isinstance(result, Measured):
        return Caption(title, *_measured(result))
    if isinstance(result, Passage):
        where = f"lane {result.lane_id}, " if result.lane_id else ""
        detail = f"{where}last took {seconds(result.end - result.start):.1f} s"
        return Caption(title, str(result.sequence), detail, BLUE, result.confidence)
    if isinstance(result, DriverAttention):
        return Caption(title, *_attention(result))
    assert isinstance(result, Classified)
    headline, detail, colour = _describe(result) if result.label else (UNKNOWN, result.reason, GREY)
    if isinstance(result, DriverState) and result.alert:
        detail, colour = f"alert: {result.alert.name.lower()}", ALERT_COLOURS[result.alert]
        if result.alert_cause > AlertCause.REPEATED:
            headline = result.alert_cause.name.replace("_", " ").capitalize()
    elif isinstance(result, DriverState) and not result.label and result.face_seen:
        headline, detail, colour = "No alert", "watching the face", GREEN
    return Caption(title, headline, detail, colour, result.confidence)


def _attention(result: DriverAttention) -> tuple[str, str, Colour]:
    if result.status:
        return UNKNOWN, result.reason, GREY
    angle = math.degrees(result.angle_from_usual)
    detail = "learning the usual pose" if math.isnan(angle) else f"{angle:.0f} deg from the road"
    if result.eyes_closed > 0.5:
        return "Eyes closed", detail, ORANGE
    return "Eyes hidden" if math.isnan(result.eyes_closed) else "Eyes open", detail, GREEN


def _describe(result: Classified) -> tuple[str, str, Colour]:
    if isinstance(result, RoadType):
        advice = f"advised {3.6 * result.advised_speed:.0f} km/h"
        advice += ", by radar" if result.sensors == ("radar",) else ""
        return ROAD_NAMES[result.road_type], advice, ROAD_COLOURS[result.road_type]
    if isinstance(result, NarrowingLevel):
        return f"Level {result.level.text}", *LEVELS[result.level]
    name = result.label.text.replace("_", " ").capitalize()
    return name, "no alert", GREEN if result.label is Activity.SAFE else BLUE


def incidents(result: Result) -> Iterator[Caption]:
    """What is happening in this result that calls for attention."""
    title = TITLES[result.task]
    if isinstance(result, CollisionWarning) and result.level:
        headline = "Collision risk" if result.level is CollisionLevel.CRITICAL else "Closing fast"
        detail = _lead(result)
        if math.isfinite(result.time_to_collision):
            detail += f", {result.time_to_collision:.1f} s to collision"
        yield Caption(title, headline, detail, COLLISION_COLOURS[result.level])
    elif isinstance(result, Lane):
        # A change is reported once it is complete, while the wheels may still be on the line.
        if side := result.lane_change:
            yield Caption(title, f"Lane change {side.name.lower()}", _offset(result), BLUE)
        elif side := result.departure_warning:
            yield Caption(title, f"Lane departure {side.name.lower()}", _offset(result), ORANGE)


def name_of(vehicle: Vehicle | CollisionWarning) -> str:
    return f"{vehicle.object_class.text.replace('_', ' ')} #{vehicle.track_id}"


def metres(value: float, result: Measured, digits: int = 0) -> str:
    return f"{'~' if result.approximate else ''}{value:.{digits}f} m"


def offset_of(lane: Lane) -> str:
    return metres(abs(lane.offset), lane, 1) + _side(round(lane.offset, 1))


def steering_of(lane: Lane) -> str:
    degrees = round(math.degrees(lane.steering_angle), 1)
    return f"{abs(degrees)}°{_side(degrees)}"


def _side(leftwards: float) -> str:
    return " left" if leftwards > 0 else " right" if leftwards < 0 else ""


def _offset(lane: Lane) -> str:
    return f"offset {offset_of(lane)}"


def _lead(warning: CollisionWarning) -> str:
    return f"{name_of(warning)} at {metres(warning.distance, warning)}"


def _measured(result: Measured) -> tuple[str, str, Colour]:
    if isinstance(result, Lane) and result.status is Status.UNCERTAIN:
        return "No lane", "no edge is seen", GREY
    if result.status is not Status.OK:
        return UNKNOWN, result.reason, GREY
    if isinstance(result, Lane):
        # Plain ASCII, which every terminal and RViz's font have.
        steering = steering_of(result).replace("°", " deg")
        return "In lane", f"{_offset(result)}, steering {steering}", GREEN
    if isinstance(result, Vehicles):
        return "Tracking", f"{len(result.vehicles)} in view", GREEN
    if result.track_id:
        return "Following", _lead(result), BLUE
    # Never "clear": an obstacle of any other kind is not seen.
    return "Nothing seen ahead", "no road user is seen in our path", GREY
