"""A small map of the lane and the road users from above, with the lane's numbers under it."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from road_context_ros.core.results import CollisionWarning, Lane, Point, Vehicle, Vehicles
from road_context_ros.core.results.vehicles import FOOTPRINTS
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array
from road_context_ros.viz.captions import GREY, INK, WHITE, Colour, offset_of, steering_of
from road_context_ros.viz.road_view import colour_of, edges_of, lane_colour, stroke, tint
from road_context_ros.viz.tags import paste, tag

WIDTH, MAP_HEIGHT, HEIGHT = 140, 164, 204
ORIGIN = np.array([WIDTH / 2, MAP_HEIGHT - 14])
PIXELS_AHEAD, PIXELS_ACROSS = 3.0, 6.5
"""A metre's. Lanes would be slivers at one scale."""
RINGS = (20, 40)
GRID = (52, 58, 70)


def birds_eye(
    traffic: Vehicles | None, lane: Lane | None, warning: CollisionWarning | None
) -> Array:
    panel = _blank().copy()
    above = panel[:MAP_HEIGHT]
    if lane and lane.valid:
        lines = {side: _placed(edge.points) for side, edge in edges_of(lane).items()}
        if len(lines) == 2:
            left, right = lines.values()
            tint(above, np.vstack([left, right[::-1]]), lane_colour(lane))
        for side, line in lines.items():
            stroke(above, line, lane_colour(lane, side), 1)
        stroke(above, _placed(lane.path), WHITE, 1)
    for vehicle in standing(traffic):
        (x, y, _), (length, width) = vehicle.position, FOOTPRINTS[vehicle.object_class]
        _block(above, x, x + length, y, width, colour_of(vehicle, warning))
    _block(above, -4.4, 0, 0, 1.8, GREY)
    for row, (text, colour) in enumerate(_readings(traffic, lane)):
        paste(panel, tag(text, colour, INK, 12), 4, MAP_HEIGHT + 2 + 17 * row)
    return panel


def standing(traffic: Vehicles | None) -> list[Vehicle]:
    """Those that have a place on the road."""
    seen = traffic.vehicles if traffic else ()
    return [v for v in seen if v.object_class in FOOTPRINTS and np.isfinite(v.position).all()]


def _readings(traffic: Vehicles | None, lane: Lane | None) -> list[tuple[str, Colour]]:
    if lane and lane.valid:
        return [(f"offset {offset_of(lane)}", WHITE), (f"steer {steering_of(lane)}", WHITE)]
    for result in (traffic, lane):
        if result and result.status not in (Status.OK, Status.UNCERTAIN):
            return [(f"camera: {result.status.name.lower()}", GREY)]
    return [("no lane seen" if lane else f"{len(standing(traffic))} in view", GREY)]


@cache
def _blank() -> Array:
    panel = np.full((HEIGHT, WIDTH, 3), INK[::-1], np.uint8)
    for distance in RINGS:
        row = round(ORIGIN[1] - PIXELS_AHEAD * distance)
        paste(panel, tag(f"{distance} m", GREY, INK, 10), 2, row - 14)
        panel[row] = GRID[::-1]
    panel[MAP_HEIGHT] = GRID[::-1]
    return panel


def _placed(points: Sequence[Point]) -> Array:
    return np.asarray(ORIGIN - np.array(points)[:, 1::-1] * (PIXELS_ACROSS, PIXELS_AHEAD))


def _block(above: Array, near: float, far: float, y: float, width: float, colour: Colour) -> None:
    corners = _placed([Point(near, y - width / 2), Point(far, y + width / 2)])
    one, other = corners.round().clip(-1, 1000).astype(int).tolist()
    cv2.rectangle(above, one, other, colour[::-1], cv2.FILLED)
