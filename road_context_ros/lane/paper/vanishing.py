"""The point that the road runs to, for a camera whose mounting is not given."""

import math

import cv2
import numpy as np

from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.types import Array, Size
from road_context_ros.lane.paper.paint import Paint

GRID = (80, 60)
SPREAD = (0.1, 0.12)
"""How far it commonly is from the usual place, as shares of the image."""
MEMORY = 20.0
"""Seconds. The paper's point is fixed, so this one does not follow slopes either."""
LEANS = (0.2, 5.0)
"""Posts are steeper than a road's lines, and shadows flatter."""


class VanishingPoint:
    """Each point of paint votes along its line. Lines from the left and the right must meet."""

    def __init__(self, usual: tuple[float, float]) -> None:
        columns, rows = ((np.arange(count) + 0.5) / count for count in GRID)
        across, down = (columns - usual[0]) / SPREAD[0], (rows - usual[1]) / SPREAD[1]
        self._prior = np.exp(-np.add.outer(down**2, across**2) / 2)
        self._votes, self._stamp = 1e-3 * self._prior, 0

    def step(self, stamp: Stamp, paint: Paint, size: Size) -> Array:
        """Its pixel, from this image's paint and that of those before."""
        left, right = (
            _cast(paint.only((side * paint.lean > LEANS[0]) & (side * paint.lean < LEANS[1])), size)
            for side in (-1, 1)
        )
        self._votes *= math.exp(-min(max(seconds(stamp - self._stamp), 0) / MEMORY, 5))
        self._votes += (np.sqrt(left * right) + 0.15 * (left + right)) * self._prior
        self._stamp = stamp
        rows, columns = np.nonzero(self._votes >= 0.9 * self._votes.max())
        best = np.array(divmod(int(self._votes.argmax()), GRID[0]))[::-1]
        cells = np.column_stack([columns, rows])
        peak = cells[np.abs(cells - best).max(axis=1) <= 3].mean(axis=0)
        return np.asarray((peak + 0.5) / GRID * size)


def _cast(paint: Paint, size: Size) -> Array:
    depth = paint.y - (np.arange(GRID[1])[:, np.newaxis] + 0.5) * size[1] / GRID[1]
    columns = (paint.x - depth * paint.lean) * (GRID[0] / size[0])
    cast = (depth > 0.04 * size[1]) & (columns >= 0) & (columns < GRID[0])
    cells = np.nonzero(cast)[0] * GRID[0] + columns[cast].astype(int)
    votes = np.bincount(cells, minlength=GRID[0] * GRID[1]).reshape(GRID[::-1])
    return cv2.GaussianBlur(votes.astype(np.float32), (5, 3), 0)
