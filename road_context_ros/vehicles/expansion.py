"""How fast each object grows in the image, by Median Flow (Kalal, Mikolajczyk and Matas, 2010).

A detector's box wavers by several per cent, which is all that a far car grows in half a second.
The texture inside the box gives the growth far more exactly.
"""

import cv2
import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array

MIN_PERIOD, MAX_PERIOD = 0.09, 0.35
"""Seconds between the images that are compared."""
MAX_OBJECTS, MIN_HEIGHT = 12, 8
"""The tallest are followed, down to this many pixels of the reduced image."""
WINDOW, LEVELS = (9, 9), 2
ROWS, COLUMNS = 5, 3
MIN_STD, PIXEL_STD, SPREAD_STD, GROWTH_STD = 0.002, 0.08, 0.35, 0.1
"""A scale's error: at least, in pixels, and as shares of the points' scatter and of the growth."""

_GRID = np.stack(np.meshgrid(np.linspace(-0.25, 0.25, COLUMNS), np.linspace(-0.35, 0.3, ROWS)), -1)
_GRID = _GRID.reshape(-1, 2)
# Heights shrink with distance alone; widths also change as an object turns.
_UPPER, _LOWER = np.nonzero(_GRID[:, 1] - _GRID[:, 1, np.newaxis] > 0.3)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)


class ExpansionMeter:
    def __init__(self) -> None:
        self._time = -np.inf
        self._grey: Array = np.empty((0, 0))
        self._ids, self._boxes = np.empty(0, int), np.empty((0, 4))

    def step(
        self, time: float, image: CameraImage | None, ids: Array, boxes: Array
    ) -> tuple[Array, Array]:
        """Each box's relative growth a second, or NaN, and its standard deviation."""
        rates, stds = np.full((2, len(ids)), np.nan)
        elapsed = time - self._time
        if image is None or elapsed < MIN_PERIOD or not len(ids):
            return rates, stds
        grey = cv2.cvtColor(image.reduced.pixels, cv2.COLOR_BGR2GRAY)
        boxes = boxes * (len(grey) / image.size[1])
        heights = boxes[:, 3] - boxes[:, 1]
        now, before = np.nonzero(
            (ids[:, np.newaxis] == self._ids) & (heights >= MIN_HEIGHT)[:, np.newaxis]
        )
        if len(now) and elapsed <= MAX_PERIOD and grey.shape == self._grey.shape:
            tallest = np.argsort(-heights[now])[:MAX_OBJECTS]
            now, before = now[tallest], before[tallest]
            growth, std = _growth(self._grey, grey, self._boxes[before], boxes[now])
            rates[now], stds[now] = growth / elapsed, std / elapsed
        self._time, self._grey, self._ids, self._boxes = time, grey, ids, boxes
        return rates, stds


def _growth(before: Array, after: Array, old: Array, new: Array) -> tuple[Array, Array]:
    centres, sizes = (old[:, :2] + old[:, 2:]) / 2, old[:, 2:] - old[:, :2]
    starts = centres[:, np.newaxis] + sizes[:, np.newaxis] * _GRID
    guesses = starts + ((new[:, :2] + new[:, 2:]) / 2 - centres)[:, np.newaxis]
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        starts.reshape(-1, 2).astype(np.float32),
        guesses.reshape(-1, 2).astype(np.float32),
        winSize=WINDOW,
        maxLevel=LEVELS,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    rows = np.where(found.ravel(), ends[:, 1], np.nan).reshape(len(old), -1)
    spans = (starts[:, _LOWER] - starts[:, _UPPER])[..., 1]
    ratios = np.sort((rows[:, _LOWER] - rows[:, _UPPER]) / spans, axis=1)
    counts = np.isfinite(ratios).sum(axis=1, keepdims=True)
    low, median, high = np.take_along_axis(ratios, counts * [1, 2, 3] // 4, axis=1).T
    growth = np.where(counts[:, 0] > len(_UPPER) / 4, median - 1, np.nan)
    errors = [SPREAD_STD * (high - low), PIXEL_STD / sizes[:, 1], GROWTH_STD * growth]
    return growth, np.hypot(MIN_STD, np.linalg.norm(errors, axis=0))
