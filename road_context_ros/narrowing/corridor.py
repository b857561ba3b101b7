"""The free road and the snow banks beside it, read from the `surface` map."""

import math
from dataclasses import dataclass

import numpy as np

from road_context_ros.core.picture import Array
from road_context_ros.vision.camera import Camera

LEAST_CELLS = 1.5
"""A row with less free road is beyond the road's tip."""
LEAST_ROWS = 3
BESIDE = np.array([1, 2])
"""A bank is looked for this many cells outside the free road."""
LEAST_BANK = 0.35
WIDTHS = (1.0, 20.0)


@dataclass(frozen=True)
class Corridor:
    """The arrays have an entry for each row of the map that shows free road, the farthest first."""

    shape: tuple[int, ...]
    rows: Array
    edges: Array
    """Left and right, in cells."""
    banks: Array
    """How surely snow is piled beside the left and the right edge. NaN outside the picture."""

    @classmethod
    def of(cls, surface: Array) -> "Corridor":
        """`surface` is 2xHxW: the probabilities of free road, and of a bank."""
        free, bank = surface
        free = np.clip(2 * free - 0.5, 0, 1)  # Faint doubt all along a row must not add up.
        rows = np.flatnonzero(free.sum(axis=1) > LEAST_CELLS)
        widths = free[rows].sum(axis=1)
        centres = free[rows] @ (np.arange(free.shape[1]) + 0.5) / widths
        edges = centres[:, np.newaxis] + np.outer(widths, (-0.5, 0.5))
        columns = np.floor(edges[..., np.newaxis] + (-BESIDE, BESIDE)).astype(int)
        inside = columns.clip(0, free.shape[1] - 1)
        banks = bank[rows[:, np.newaxis, np.newaxis], inside].max(axis=2)
        return cls(
            free.shape, rows + 0.5, edges, np.where((inside == columns)[..., 0], banks, np.nan)
        )

    @property
    def between_banks(self) -> Array:
        return np.asarray((self.banks > LEAST_BANK).all(axis=1))

    def free_width(self, camera: Camera) -> float:
        """Metres between the banks, or NaN."""
        rows, edges = self.rows[self.between_banks], self.edges[self.between_banks]
        cells = np.column_stack([edges.ravel(), rows.repeat(2)])
        sideways = camera.to_road(cells / self.shape[::-1] * camera.lens.size)[:, 1]
        widths = sideways[::2] - sideways[1::2]
        widths = widths[(widths > WIDTHS[0]) & (widths < WIDTHS[1])]
        # Far rows are a few cells wide, and most upset by an error in the horizon.
        return (
            float(np.median(widths[len(widths) // 2 :])) if len(widths) >= LEAST_ROWS else math.nan
        )
