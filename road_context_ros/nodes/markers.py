"""The newest results as a small scene for RViz, around the vehicle or the lane."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from road_context_ros.core.results import (
    CollisionWarning,
    Lane,
    Level,
    NarrowingLevel,
    Road,
    RoadType,
    Vehicles,
)
from road_context_ros.core.results.vehicles import FOOTPRINTS
from road_context_ros.core.samples import Signal
from road_context_ros.io.radar_targets import RadarTargets
from road_context_ros.viz.birds_eye import standing
from road_context_ros.viz.captions import (
    BLUE,
    GREY,
    LEVELS,
    ORANGE,
    Caption,
    Colour,
    incidents,
    metres,
    name_of,
)
from road_context_ros.viz.dashboard import Dashboard
from road_context_ros.viz.road_view import MIN_SPEED, colour_of, edges_of, is_lead, lane_colour
from road_context_ros.viz.trail import Trail

ASPHALT, WHITE = (124, 130, 144), (240, 244, 250)
LENGTH, MIDDLE = 36.0, 11.0
LANE = 3.5
MAX_TARGETS = 1000
MAX_LABELS = 6
LIFETIME = Duration(sec=2)
"""So that nothing stays once the visualizer has gone."""
LANES = {Road.HIGHWAY: 3, Road.MAJOR: 2, Road.CITY: 2}
BANKS = {Level.LEVEL_2: (4.4, -1.7, 0.6), Level.LEVEL_3: (1.6, -1.5, 1.4)}
"""A sketch of the level, not a measurement: the left and right bank's y, and their height."""
TEXT_AT = {
    "road_type": (3, 9, 1),
    "narrowing": (3, -9, 1),
    "lane": (-3, 5.5, 0.6),
    "collision": (-6, 0, 0.6),
    "driver": (-3, -5.5, 0.6),
    "passage": (8, 8, 5),
}


def scene(dashboard: Dashboard, targets: RadarTargets | None, frame: str) -> MarkerArray:
    captions = dashboard.captions(TEXT_AT)
    parts = {"road": list(_road(dashboard, captions)), "gate": list(_gate(dashboard, captions))}
    parts |= {task: [_text(caption, TEXT_AT[task])] for task, caption in captions.items()}
    traffic, lane = dashboard.newest(Vehicles), dashboard.newest(Lane)
    if warning := dashboard.newest(CollisionWarning):
        alarms = [_text(said, TEXT_AT["collision"]) for said in incidents(warning)]
        parts["collision"] = alarms or parts["collision"]
    if traffic:
        parts["vehicles"], parts["vehicle_labels"] = _vehicles(traffic, warning)
    if lane and lane.valid:
        parts["lane_edges"] = [
            _line(edge.points, 0.2, lane_colour(lane, side))
            for side, edge in edges_of(lane).items()
        ]
        parts["steering"] = [_line(lane.path, 0.15, WHITE)]
        parts["lane"] = [_text(said, TEXT_AT["lane"]) for said in incidents(lane)] or parts["lane"]
    parts["snow_trail"] = list(_trail(dashboard.trail))
    if targets and len(targets.x):
        parts["radar"] = [_radar(targets)]
    markers = [Marker(action=Marker.DELETEALL)]
    for name, group in parts.items():
        for index, marker in enumerate(group):
            marker.ns, marker.id = name, index
        markers += group
    for marker in markers:
        marker.header.frame_id, marker.frame_locked, marker.lifetime = frame, True, LIFETIME
    return MarkerArray(markers=markers)


def _road(dashboard: Dashboard, captions: dict[str, Caption]) -> Iterator[Any]:
    road, snow = dashboard.results.get("road_type"), dashboard.results.get("narrowing")
    if dashboard.results.keys() - {"passage"}:
        body = captions["driver"].colour if "driver" in captions else WHITE
        yield _box((0.8, 0, 0.55), (4.2, 1.8, 0.7), body)
        yield _box((0.5, 0, 1.15), (2.2, 1.6, 0.5), ASPHALT)
    # A sketch of the road would contradict the lane that was measured.
    if isinstance(road, RoadType) and "lane" not in captions:
        lanes = LANES.get(road.road_type, 1)
        yield _box((MIDDLE, LANE * (lanes - 1) / 2, -0.05), (LENGTH, LANE * lanes, 0.1), ASPHALT)
        for edge in (-0.5, lanes - 0.5):
            yield _box((MIDDLE, LANE * edge, 0), (LENGTH, 0.3, 0.06), captions["road_type"].colour)
        for line in range(1, lanes):
            for x in range(-4, 28, 6):
                yield _box((x, LANE * (line - 0.5), 0), (3, 0.15, 0.04), WHITE)
    if isinstance(snow, NarrowingLevel) and snow.level in BANKS:
        left, right, height = BANKS[snow.level]
        for y in (left + 1, right - 1):
            yield _box((MIDDLE, y, height / 2), (LENGTH, 2, height), WHITE)


def _vehicles(traffic: Vehicles, warning: CollisionWarning | None) -> tuple[list[Any], list[Any]]:
    """A box for each, and a label for the nearest."""
    labels: list[Any] = []
    boxes = []
    for vehicle in sorted(standing(traffic), key=lambda vehicle: vehicle.distance):
        (x, y, _), (length, width) = vehicle.position, FOOTPRINTS[vehicle.object_class]
        height, colour = vehicle.height, colour_of(vehicle, warning)
        middle = x + math.copysign(length / 2, x)  # A rear camera sees their fronts.
        lead = is_lead(vehicle, warning)
        boxes.append(_box((middle, y, height / 2), (length, width, height), colour))
        boxes[-1].color.a = 0.9 if lead else 0.45
        words = f"{name_of(vehicle)}\n{metres(vehicle.distance, traffic)}"
        if lead and abs(speed := vehicle.closing_speed) > MIN_SPEED:
            words += f"\n{'closing' if speed > 0 else 'leaving'} {abs(speed):.0f} m/s"
        if lead or len(labels) < MAX_LABELS:
            size = 0.5 + vehicle.distance / 70  # To stay legible from behind the vehicle.
            above = (middle, y, height + (2.2 if lead else 1.4) * size)
            labels.append(_words(words, above, colour, size))
    return boxes, labels


def _line(places: Sequence[Sequence[float]], width: float, colour: Colour) -> Any:
    marker = _box((0, 0, 0.05), (width, 0, 0), colour)
    marker.type = Marker.LINE_STRIP
    marker.points = [Point(x=x, y=y) for x, y, _ in places]
    return marker


def _trail(trail: Trail) -> Iterator[Any]:
    for level, places in trail.stretches():
        yield _line([(x, y, 0) for x, y in places], 1.2, LEVELS[level][1] if level else GREY)


def _gate(dashboard: Dashboard, captions: dict[str, Caption]) -> Iterator[Any]:
    if "passage" not in captions:
        return
    if "road_type" not in captions:
        yield _box((6, 0, -0.05), (20, LANE, 0.1), ASPHALT)
    sensors = {
        "loop": ((6, 0, 0.02), (2.5, 2.2, 0.06)),
        "shield": ((6, -2.4, 1), (1.6, 0.15, 2)),
        "correlation": ((6, 2.4, 1.2), (0.4, 0.4, 2.4)),
    }
    for name, (centre, size) in sensors.items():
        occupied = getattr(dashboard.signals, name, None) is Signal.OCCUPIED
        yield _box(centre, size, BLUE if occupied else GREY)


def _radar(targets: RadarTargets) -> Any:
    marker = _box((0, 0, 0.5), (0.5, 0.5, 0.5), ORANGE)
    marker.type = Marker.SPHERE_LIST
    places = zip(targets.x[:MAX_TARGETS].tolist(), targets.y.tolist(), strict=False)
    marker.points = [Point(x=x, y=y) for x, y in places]
    return marker


def _box(centre: Sequence[float], size: Sequence[float], colour: Colour) -> Any:
    red, green, blue = (channel / 255 for channel in colour)
    marker = Marker(type=Marker.CUBE, color=ColorRGBA(r=red, g=green, b=blue, a=1.0))
    marker.pose.position = Point(**dict(zip("xyz", map(float, centre), strict=True)))
    marker.scale = Vector3(**dict(zip("xyz", map(float, size), strict=True)))
    return marker


def _text(caption: Caption, at: Sequence[float]) -> Any:
    detail = caption.detail.replace(", ", "\n")
    return _words(f"{caption.title.upper()}\n{caption.headline}\n{detail}", at, caption.colour, 0.6)


def _words(text: str, at: Sequence[float], colour: Colour, size: float) -> Any:
    # RViz takes the height of text from z, and the width of a space from x.
    marker = _box(at, (0.3 * size, 0, size), colour)
    marker.type, marker.text = Marker.TEXT_VIEW_FACING, text
    return marker
