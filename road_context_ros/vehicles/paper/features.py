"""An image as a grid of features, of which a patch's are a square.

HOG is in NumPy here. As an ONNX graph, like `learning.hog`, it fills every bin for every pixel.
"""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from road_context_ros.core.types import Array

PATCH, CELL, ORIENTATIONS = 64, 8, 9
SMOOTHING = (5, 5)
BORDER = cv2.BORDER_REPLICATE
"""A mirrored border would flatten a patch's rim, which a window's is not."""
L1_FLOOR = 0.1
"""Grey levels. Keeps a flat block's noise from being normalised into a pattern."""


def hog(plane: Array) -> Array:
    """36 x rows x columns: the L1-normalised histograms of each 2x2 block of cells."""
    rows, columns = plane.shape[0] // CELL, plane.shape[1] // CELL
    whole = plane[: rows * CELL, : columns * CELL]
    smooth = cv2.GaussianBlur(whole, SMOOTHING, 0, borderType=BORDER)
    across = cv2.Sobel(smooth, cv2.CV_32F, 1, 0, ksize=1, borderType=BORDER)
    down = cv2.Sobel(smooth, cv2.CV_32F, 0, 1, ksize=1, borderType=BORDER)
    strength, angle = cv2.cartToPolar(across, down, angleInDegrees=True)
    slots = _cell_slots(rows, columns) + cv2.LUT((angle / (180 / ORIENTATIONS)).astype("u1"), _BIN)
    sums = np.bincount(slots.ravel(), strength.ravel(), rows * columns * ORIENTATIONS)
    cells = sums.reshape(rows, columns, -1).transpose(2, 0, 1).astype(np.float32, order="C")
    halves = (slice(None, -1), slice(1, None))
    blocks = np.concatenate([cells[:, upper, left] for upper in halves for left in halves])
    return np.asarray(blocks / (blocks.sum(axis=0) + L1_FLOOR * CELL**2))


_BIN = np.arange(256, dtype=np.uint8) % ORIENTATIONS


@lru_cache(maxsize=16)
def _cell_slots(rows: int, columns: int) -> Array:
    """For each pixel, where its cell's histogram starts."""
    starts = ORIENTATIONS * np.arange(rows * columns).reshape(rows, columns)
    return starts.repeat(CELL, axis=0).repeat(CELL, axis=1)


def colour_hog(bgr: Array) -> Array:
    planes = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb))
    return np.concatenate([hog(plane) for plane in planes])


def grey_hog(bgr: Array) -> Array:
    return hog(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY))


def raw_pixels(bgr: Array) -> Array:
    """192 x rows x columns: each cell's own pixels."""
    rows, columns = bgr.shape[0] // CELL, bgr.shape[1] // CELL
    cells = bgr[: rows * CELL, : columns * CELL].reshape(rows, CELL, columns, CELL * 3)
    return cells.transpose(1, 3, 0, 2).reshape(-1, rows, columns).astype(np.float32)


FEATURES: dict[str, Callable[[Array], Array]] = {
    "hog-svm": colour_hog,
    "hog-svm-grey": grey_hog,
    "feed-forward": raw_pixels,
}
