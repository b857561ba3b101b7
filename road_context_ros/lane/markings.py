"""Whether an edge is a painted line. The network marks kerbs and verges just as it does paint."""

import cv2
import numpy as np

from road_context_ros.camera.projection import Camera
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array
from road_context_ros.lane.geometry import RoadEdge
from road_context_ros.lane.paper.paint import PAINT_COLOUR

# The strip of road that is looked at: metres along the edge from its nearest point, and across.
ALONG = np.linspace(0, 14, 29)
ACROSS = np.linspace(-0.8, 0.8, 33)
FLANK = 7
"""Columns from the middle of a line to the road beside it."""
MIN_CONTRAST = 0.15
"""How much brighter than the road paint is, as a share of the road's brightness."""
MIN_STEP = 8
"""The same in grey levels, so that the noise of a dark road does not count."""
MIN_LENGTH = np.ones((4, 1), np.uint8)
"""Paint runs on for this many rows, as the shortest dashes do."""


def is_painted(edge: RoadEdge, image: CameraImage, camera: Camera) -> bool:
    """Whether a stretch of the edge is a narrow bright band, with one surface on both sides."""
    strip = _strip_along(edge, image, camera)
    left, middle, right = strip[:, : -2 * FLANK], strip[:, FLANK:-FLANK], strip[:, 2 * FLANK :]
    road = np.maximum(left @ PAINT_COLOUR[0], right @ PAINT_COLOUR[0])
    # A kerbstone may be bright too, but it parts two surfaces.
    ridge = middle @ PAINT_COLOUR[0] - road - np.abs(left - right).max(axis=2)
    bright = (ridge > np.maximum(MIN_CONTRAST * road, MIN_STEP)).astype(np.uint8)
    return bool(cv2.erode(bright, MIN_LENGTH, borderValue=(0,)).any())


def _strip_along(edge: RoadEdge, image: CameraImage, camera: Camera) -> Array:
    """The road about an edge, seen from above with the edge straightened."""
    x = edge.points[0, 0] + ALONG
    y = np.interp(x, *edge.points.T)[:, np.newaxis] + ACROSS
    pixels = camera.to_pixels(np.column_stack([x.repeat(len(ACROSS)), y.ravel()]))
    bgr = image.reduced.pixels
    places = np.nan_to_num(pixels * bgr.shape[1] / image.size[0] - 0.5).astype(np.float32)
    columns, rows = places.T.reshape(2, *y.shape)
    strip = cv2.remap(bgr, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(strip, np.float32)
