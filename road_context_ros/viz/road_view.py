"""The lane and the road users, drawn over the image that they were found in."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from road_context_ros.core.results import (
    CollisionWarning,
    Lane,
    LaneEdge,
    ObjectClass,
    Point,
    Side,
    Vehicle,
    Vehicles,
)
from road_context_ros.core.types import Array
from road_context_ros.viz.captions import (
    BLUE,
    COLLISION_COLOURS,
    GREEN,
    INK,
    ORANGE,
    VIOLET,
    WHITE,
    YELLOW,
    Colour,
    metres,
    name_of,
)
from road_context_ros.viz.tags import FARTHER, NEARER, paste, tag

AREA_OPACITY = 0.25
SUBPIXEL_BITS = 3
MAX_FULL_TAGS, MAX_TAGS = 4, 9
MIN_SPEED = 0.5
"""Metres a second. A slower change of distance is not shown."""
CLASS_COLOURS = {
    ObjectClass.PERSON: VIOLET,
    ObjectClass.TWO_WHEELER: VIOLET,
    ObjectClass.TRAFFIC_LIGHT: YELLOW,
}


class Sprite(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def meets(self, other: "Sprite") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def of(self, canvas: Array) -> Array:
        return canvas[self.top : self.bottom, self.left : self.right]


def is_lead(vehicle: Vehicle, warning: CollisionWarning | None) -> bool:
    return warning is not None and warning.track_id == vehicle.track_id != 0


def colour_of(vehicle: Vehicle, warning: CollisionWarning | None) -> Colour:
    if warning and is_lead(vehicle, warning):
        return COLLISION_COLOURS.get(warning.level, BLUE)
    return CLASS_COLOURS.get(vehicle.object_class, WHITE)


def lane_colour(lane: Lane, side: Side = Side.NONE) -> Colour:
    """Of one edge, or of the area between them."""
    if lane.lane_change:
        return BLUE
    return ORANGE if side and side is lane.departure_warning else GREEN


def edges_of(lane: Lane) -> dict[Side, LaneEdge]:
    edges = {Side.LEFT: lane.left, Side.RIGHT: lane.right}
    return {side: edge for side, edge in edges.items() if len(edge.points) > 1}


def stroke(canvas: Array, line: Array, colour: Colour, thickness: int) -> None:
    cv2.polylines(
        canvas, [_fixed(line)], False, colour[::-1], thickness, cv2.LINE_AA, SUBPIXEL_BITS
    )


def tint(canvas: Array, outline: Array, colour: Colour) -> None:
    band = canvas[(top := int(outline[:, 1].min().clip(0, len(canvas) - 1))) :]
    painted = band.copy()
    cv2.fillPoly(painted, [_fixed(outline - (0, top))], colour[::-1], shift=SUBPIXEL_BITS)
    cv2.addWeighted(painted, AREA_OPACITY, band, 1 - AREA_OPACITY, 0, band)


def draw_road(
    canvas: Array,
    traffic: Vehicles | None,
    lane: Lane | None,
    warning: CollisionWarning | None,
    covered: Iterable[Sprite] = (),
    max_tags: int = MAX_TAGS,
) -> None:
    """Draw on the whole image at any size. Tags keep clear of what will be `covered`."""
    boxes = (
        sorted(_boxes(canvas, traffic), key=lambda box: _rank(box[0], warning)) if traffic else []
    )
    if lane and lane.valid:
        # The lane is on the road, so whatever stands there hides it.
        standing = [(box, box.of(canvas).copy()) for _, box in boxes]
        _draw_lane(canvas, lane)
        for box, pixels in standing:
            box.of(canvas)[:] = pixels
    for vehicle, box in reversed(boxes):
        colour = colour_of(vehicle, warning)[::-1]
        cv2.rectangle(canvas, box[:2], box[2:], colour, 2 if is_lead(vehicle, warning) else 1)
    if traffic:
        _draw_tags(canvas, traffic, boxes[:max_tags], warning, list(covered))


def _rank(vehicle: Vehicle, warning: CollisionWarning | None) -> tuple[bool, float]:
    distance = vehicle.distance
    return not is_lead(vehicle, warning), math.inf if math.isnan(distance) else distance


def _scale(canvas: Array, result: Lane | Vehicles) -> tuple[float, float]:
    return canvas.shape[1] / result.image_width, canvas.shape[0] / result.image_height


def _boxes(canvas: Array, traffic: Vehicles) -> Iterator[tuple[Vehicle, Sprite]]:
    for vehicle in traffic.vehicles:
        scaled = zip(vehicle.box, _scale(canvas, traffic) * 2, strict=True)
        yield vehicle, Sprite(*(max(round(side * scale), 0) for side, scale in scaled))


def _draw_lane(canvas: Array, lane: Lane) -> None:
    def placed(pixels: Sequence[Point]) -> Array:
        return np.asarray(np.array(pixels)[:, :2] * _scale(canvas, lane))

    lines = {side: placed(edge.pixels) for side, edge in edges_of(lane).items()}
    if len(lines) == 2:
        left, right = (_reaching(line, len(canvas)) for line in lines.values())
        tint(canvas, np.vstack([left, right[::-1]]), lane_colour(lane))
    for side, line in lines.items():
        stroke(canvas, line, lane_colour(lane, side), 5 if side is lane.departure_warning else 2)
    if len(lane.path_pixels) > 1:
        path = placed(lane.path_pixels)
        stroke(canvas, _reaching(path, len(canvas)), WHITE, 2)
        stroke(canvas, path[[-1, -1]], WHITE, 9)


def _reaching(line: Array, row: int) -> Array:
    """Carry a line's near end on to `row`, as it may leave the image at the side."""
    step = line[0] - line[1]
    if step[1] < 0.1 or line[0, 1] >= row:
        return line
    return np.vstack([line[0] + step * (row - line[0, 1]) / step[1], line])


def _fixed(line: Array) -> Array:
    return np.asarray(line.clip(-1e4, 1e4) * 2**SUBPIXEL_BITS, np.int32)


def wordings(vehicle: Vehicle, traffic: Vehicles) -> tuple[str, str]:
    """A tag in full, and in short."""
    name, speed = name_of(vehicle), vehicle.closing_speed
    if math.isnan(vehicle.position.x):
        return name, ""
    distance = metres(vehicle.distance, traffic)
    change = f"  {NEARER if speed > 0 else FARTHER}{abs(speed):.0f} m/s"
    return f"{name}  {distance}{change if abs(speed) > MIN_SPEED else ''}", distance


def _draw_tags(
    canvas: Array,
    traffic: Vehicles,
    boxes: Sequence[tuple[Vehicle, Sprite]],
    warning: CollisionWarning | None,
    taken: list[Sprite],
) -> None:
    """The most pressing come first. A tag that finds no room is shortened, and then left out."""
    taken += [box for vehicle, box in boxes if is_lead(vehicle, warning)]
    for rank, (vehicle, box) in enumerate(boxes):
        colour = colour_of(vehicle, warning)
        ink, paper = (INK, colour) if is_lead(vehicle, warning) else (colour, INK)
        texts = filter(None, wordings(vehicle, traffic)[rank >= MAX_FULL_TAGS :])
        choices = (
            (image, place)
            for image in (tag(text, ink, paper) for text in texts)
            for place in _places(canvas, box, image)
            if not any(map(place.meets, taken))
        )
        if choice := next(choices, None):
            image, place = choice
            paste(canvas, image, place.left, place.top)
            taken.append(place)


def _places(canvas: Array, box: Sprite, image: Array) -> Iterator[Sprite]:
    """Above the box and then below it; centred, and then flush with either side."""
    height, width = image.shape[:2]
    for top in (box.top - height - 1, box.bottom + 2):
        for wanted in ((box.left + box.right - width) // 2, box.left, box.right - width):
            left = min(max(wanted, 0), canvas.shape[1] - width)
            if left >= 0 and 0 <= top <= len(canvas) - height:
                yield Sprite(left, top, left + width, top + height)
    if box.right - box.left > 2 * width:  # So near that it fills the image's height.
        middle = (box.top + box.bottom) // 2
        yield Sprite(box.left, middle, box.left + width, middle + height)
