"""How fast each object grows in the image, by Median Flow (Kalal, Mikolajczyk and Matas, 2010).

A detector's box wavers by several per cent, which is all that a far car grows in half a second.
The texture inside the box gives the growth far more exactly. Each box is scaled to one small patch,
so the cost does not depend on the image, and near and far objects are treated alike.
"""

from typing import NamedTuple

import cv2
import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array

MIN_PERIOD, MAX_PERIOD = 0.09, 0.35
"""Seconds between the images that are compared."""
MAX_OBJECTS, MIN_HEIGHT = 10, 12
"""The tallest are followed, down to this many pixels of the reduced image."""
PATCH, MARGIN = 48, 0.15
WINDOW, LEVELS = (9, 9), 2
MIN_STD, PIXEL_STD, SPREAD_STD, GROWTH_STD = 0.002, 0.5, 0.4, 0.1
"""A scale's error: at least, in pixels, and as shares of the points' scatter and of the growth."""

_GRID = np.reshape(np.meshgrid(np.linspace(0.3, 0.7, 3), np.linspace(0.2, 0.78, 5)), (2, -1)).T
# Heights shrink with distance alone; widths also change as an object turns.
_UPPER, _LOWER = np.nonzero(_GRID[:, 1] - _GRID[:, 1, np.newaxis] > 0.25)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)


class Patches(NamedTuple):
    time: float
    ids: Array
    pixels: Array
    """N grey squares."""
    heights: Array
    """Of the regions that they were scaled from, in pixels."""


class ExpansionMeter:
    """Compares each object's patch with the one of a tenth of a second before."""

    def __init__(self) -> None:
        self._last: Patches | None = None

    def step(
        self, time: float, image: CameraImage | None, ids: Array, boxes: Array
    ) -> tuple[Array, Array]:
        """Each box's relative growth a second, or NaN, and its standard deviation."""
        rates, stds = np.full((2, len(ids)), np.nan)
        last = self._last
        if image is None or (last and time - last.time < MIN_PERIOD):
            return rates, stds
        rows, pixels, heights = _cut_out(image, boxes)
        self._last = Patches(time, ids[rows], pixels, heights)
        if last and (elapsed := time - last.time) <= MAX_PERIOD:
            now, before = np.nonzero(ids[rows, np.newaxis] == last.ids)
            if len(now):
                scales, spreads = _scales(last.pixels[before], pixels[now])
                growth = scales * heights[now] / last.heights[before] - 1
                errors = [SPREAD_STD * spreads, PIXEL_STD / heights[now], GROWTH_STD * growth]
                rates[rows[now]] = growth / elapsed
                stds[rows[now]] = np.hypot(MIN_STD, np.linalg.norm(errors, axis=0)) / elapsed
        return rates, stds


def _cut_out(image: CameraImage, boxes: Array) -> tuple[Array, Array, Array]:
    """The rows of the tallest boxes, their patches, and the heights that those cover."""
    bgr = image.reduced.pixels
    margins = MARGIN * (boxes[:, 2:] - boxes[:, :2])
    regions = (boxes + np.hstack([-margins, margins])) * (len(bgr) / image.size[1])
    regions = regions.round().clip(0, bgr.shape[1::-1] * 2).astype(int)
    widths, heights = (regions[:, 2:] - regions[:, :2]).T
    rows = np.flatnonzero((heights >= MIN_HEIGHT) & (widths > 1))
    rows = rows[np.argsort(-heights[rows])[:MAX_OBJECTS]]
    patches = np.empty((len(rows), PATCH, PATCH), np.uint8)
    for patch, (left, top, right, bottom) in zip(patches, regions[rows].tolist(), strict=True):
        grey = cv2.cvtColor(bgr[top:bottom, left:right], cv2.COLOR_BGR2GRAY)
        method = cv2.INTER_AREA if min(grey.shape) > PATCH else cv2.INTER_LINEAR
        patch[:] = cv2.resize(grey, (PATCH, PATCH), interpolation=method)
    return rows, patches, heights[rows]


def _scales(before: Array, after: Array) -> tuple[Array, Array]:
    """The median and the interquartile range of how each patch's content has stretched."""
    tops = np.outer(np.arange(len(before)), (0, 1))[:, np.newaxis]
    starts = (PATCH * (_GRID + tops)).astype(np.float32)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before.reshape(-1, PATCH),
        after.reshape(-1, PATCH),
        starts.reshape(-1, 2),
        np.empty(0),
        winSize=WINDOW,
        maxLevel=LEVELS,
        criteria=_STOP,
    )
    rows = np.where(found.ravel(), ends[:, 1], np.nan).reshape(len(before), -1)
    spans = (starts[:, _LOWER] - starts[:, _UPPER])[..., 1]
    ratios = np.sort((rows[:, _LOWER] - rows[:, _UPPER]) / spans, axis=1)
    counts = np.isfinite(ratios).sum(axis=1, keepdims=True)
    low, median, high = np.take_along_axis(ratios, counts * [1, 2, 3] // 4, axis=1).T
    return np.where(counts[:, 0] > len(_UPPER) / 4, median, np.nan), high - low
