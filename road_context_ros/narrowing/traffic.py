"""Where traffic lights and other cars are in the image, which shows where there is room."""

import numpy as np

from road_context_ros.camera.boxes import Boxes
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.types import Array, Size

AHEAD = 0.1
"""A car whose centre is this near the middle, in image widths, is taken to precede us."""


def light_place(boxes: Boxes, size: Size) -> Array:
    """The 1x2 mean centre of the traffic lights, from -0.5 to 0.5. NaN with none."""
    centres = _centres(boxes, ObjectClass.TRAFFIC_LIGHT, size)
    return centres.mean(axis=0, keepdims=True) if len(centres) else np.full((1, 2), np.nan)


def car_places(boxes: Boxes, size: Size) -> Array:
    """The 2x2 centres of the nearest car ahead, and of the nearest to either side."""
    centres = _centres(boxes, ObjectClass.CAR, size)
    ahead = np.abs(centres[:, 0]) < AHEAD
    return np.array(
        [part[0] if len(part) else (np.nan,) * 2 for part in (centres[ahead], centres[~ahead])]
    )


def motion_features(times: Array, places: Array) -> Array:
    """For each thing in frames x things x 2: how often it is seen, its mean, variance and speed."""
    described = []
    for path in places.swapaxes(0, 1):
        seen = path[~np.isnan(path[:, 0])]
        speeds = np.abs(np.diff(path, axis=0)) / np.diff(times).clip(1e-3)[:, np.newaxis]
        speeds = speeds[~np.isnan(speeds[:, 0])]
        centre = _mean(seen)
        described += [
            len(seen) / len(path),
            *centre,
            *_mean((seen - centre) ** 2),
            *_mean(speeds),
        ]
    return np.array(described)


def _centres(boxes: Boxes, kind: ObjectClass, size: Size) -> Array:
    """The tallest box first."""
    found = boxes[boxes.classes == kind]
    found = found[np.argsort(-found.sizes[:, 1])]
    return np.asarray(found.centres / size - 0.5)


def _mean(rows: Array) -> Array:
    return np.asarray(rows.sum(axis=0) / max(len(rows), 1))
