"""Points on painted lines: narrow, bright or yellow, between two opposite edges."""

from typing import NamedTuple

import cv2
import numpy as np

from road_context_ros.camera.line_fit import ridge_points
from road_context_ros.core.types import Array

# Of blue, green and red. Less blue makes yellow paint bright, even on concrete.
PAINT_COLOUR = np.array([[-0.3, 0.6, 0.6]])
MIN_COHERENCE = 0.6


class Paint(NamedTuple):
    """One point for each row that a line crosses, in pixels."""

    x: Array
    y: Array
    lean: Array
    """Which way the line runs there, in columns for each row down."""

    def only(self, chosen: Array) -> "Paint":
        return Paint(*(values[chosen] for values in self))


def find_paint(bgr: Array, widest: int, contrast: float) -> Paint:
    """Lines up to `widest` pixels across, and `contrast` grey levels above the road."""
    level = cv2.GaussianBlur(cv2.transform(bgr, PAINT_COLOUR), (3, 3), 0)
    raised = cv2.morphologyEx(level, cv2.MORPH_TOPHAT, np.ones((1, widest | 1), np.uint8))
    # Blurred, a wide line has one peak, in its middle.
    heat = cv2.GaussianBlur(raised.astype(np.float32), (7, 1), 0)
    x, y = (ridge_points(heat, contrast)[0] * heat.shape[::-1]).T

    across, down = (cv2.Sobel(heat, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    at = (y.astype(int), x.astype(int))
    products = (across * across, down * down, across * down)
    xx, yy, xy = (cv2.blur(product, (13, 7))[at] for product in products)
    straight = np.hypot(xx - yy, 2 * xy) > MIN_COHERENCE * (xx + yy)
    return Paint(x, y, -np.tan(np.arctan2(2 * xy, xx - yy) / 2)).only(straight)


def nearest_lines(places: Array, bins: Array, least: float) -> dict[int, float]:
    """Where `places` bunch nearest to zero, for the sides -1 and 1."""
    counts = np.convolve(np.histogram(places, bins)[0], [0.5, 1, 1, 1, 0.5], "same")
    middles = (bins[1:] + bins[:-1]) / 2
    highest = cv2.dilate(counts[np.newaxis], np.ones((1, 9), np.uint8))[0]
    lines = {}
    for side in (-1, 1):
        own = counts * (side * middles > 0)
        peaks = middles[(own == highest) & (own >= max(least, 0.25 * own.max()))]
        if len(peaks):
            lines[side] = float(peaks[np.abs(peaks).argmin()])
    return lines
