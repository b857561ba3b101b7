"""From 16 bits to 8, for sensors that fill only the low 10, 12 or 14."""

import cv2
import numpy as np

from road_context_ros.core.types import Array

DEPTHS = (10, 12, 14, 16)
SAMPLED_ROWS, SAMPLED_COLUMNS = 48, 64
MIN_SCENE_CONTRAST = 0.04
"""The share of the range that a scene's regions span, once noise is averaged away."""


class BitDepth:
    """One camera's bits: the fewest that hold every scene so far, so brightness does not pump.

    Only a scene counts. Until there is one the range is full, and a covered camera stays black.
    """

    def __init__(self) -> None:
        self._bits = 0

    def scale(self, values: Array) -> float:
        """The factor that takes this image to 8 bits."""
        if self._bits < DEPTHS[-1]:
            self._bits = max(self._bits, _scene_bits(values))
        bits = self._bits or DEPTHS[-1]
        return 255 / ((1 << bits) - 1)


def to_8_bits(values: Array, scale: float) -> Array:
    return cv2.convertScaleAbs(values.astype(np.uint16), alpha=scale)


def _scene_bits(values: Array) -> int:
    """The fewest bits that hold the image, or 0 if it shows nothing."""
    # Even steps stay on one colour of a mosaic. Some sensors put their registers in the edge rows.
    down, across = len(values) // SAMPLED_ROWS, values.shape[1] // SAMPLED_COLUMNS
    grid = values[down : len(values) - down : down + down % 2 or 1, :: across + across % 2 or 1]
    grid = np.atleast_3d(grid)[..., :3].astype(np.uint16)
    # Levels that are far apart were shifted up to fill the range, however dark they are.
    needed = max(np.quantile(grid, 0.999), 255 * int(np.gcd.reduce(grid, axis=None)))
    bits = next((bits for bits in DEPTHS if needed < 1 << bits), DEPTHS[-1])
    regions = cv2.resize(grid.max(axis=2), (8, 6), interpolation=cv2.INTER_AREA)
    return bits if np.ptp(regions) > MIN_SCENE_CONTRAST * (1 << bits) else 0
