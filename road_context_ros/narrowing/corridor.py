"""The free width between the snow banks, read from a map of the free road."""

import math

import cv2
import numpy as np

from road_context_ros.camera.projection import Camera
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array

FREE_ROAD = "free_road"
COLUMNS = 160
MIN_ROWS = 3
MARGIN = 8
"""Columns. Nearer to the image's side, the road may go on outside it."""
BESIDE = np.array([[-3, -6], [3, 6]])
"""Snow is looked for this many columns outside the left and the right edge."""
WHITE = 0.55
"""Snow in shade is still this bright, beside the brightest ground."""
WIDTHS = (1.0, 20.0)


def free_width(free: Array, image: CameraImage, camera: Camera) -> float:
    """In metres, or NaN. `free` has each cell's probability of being free road."""
    size = COLUMNS, len(free)
    rows, edges = _edges(cv2.resize(free, size) > 0.5)
    if len(rows) < MIN_ROWS:
        return math.nan
    light = image.resized(size).max(axis=2)
    beside = light[rows[:, np.newaxis, np.newaxis], edges[..., np.newaxis] + BESIDE].max(axis=2)
    # A row that a parked car or a wall ends is not one between banks.
    between = (beside > WHITE * np.quantile(light[rows[0] :], 0.95)).all(axis=1)
    cells = np.column_stack([edges[between].ravel(), rows[between].repeat(2) + 0.5])
    sideways = camera.to_road(cells / size * camera.intrinsics.size)[:, 1]
    widths = sideways[::2] - sideways[1::2]
    widths = widths[(widths > WIDTHS[0]) & (widths < WIDTHS[1])]
    return float(np.median(widths)) if len(widths) >= MIN_ROWS else math.nan


def _edges(free: Array) -> tuple[Array, Array]:
    """The largest patch's rows, from its tip until it leaves the image, and their two ends."""
    _, patches, sizes, _ = cv2.connectedComponentsWithStats(free.astype(np.uint8))
    road = free & (patches == np.argmax([0, *sizes[1:, cv2.CC_STAT_AREA]]))
    rows = np.flatnonzero(road.any(axis=1))
    margins = np.column_stack([road[rows].argmax(axis=1), road[rows, ::-1].argmax(axis=1)])
    inside = np.logical_and.accumulate(margins.min(axis=1) >= MARGIN)
    return rows[inside], (margins * (1, -1) + (0, COLUMNS))[inside]
