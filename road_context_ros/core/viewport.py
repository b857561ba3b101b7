"""The part of an image that tasks look at."""

from dataclasses import dataclass

import numpy as np

from road_context_ros.core.types import Array, Size

CLOCKWISE = np.array([[0, 1], [-1, 0]])
"""Turns row vectors of right and down by a quarter."""


@dataclass(frozen=True)
class Viewport:
    """A crop of the source image, stretched to square pixels and then turned upright."""

    source: Size
    corner: tuple[int, int]
    extent: Size
    turns: int = 0
    """Clockwise quarter turns."""
    stretch: float = 1.0
    """A source pixel's width over its height."""

    @classmethod
    def whole(cls, size: Size) -> "Viewport":
        return cls(size, (0, 0), size)

    @property
    def is_whole(self) -> bool:
        return self == Viewport.whole(self.source)

    @property
    def unturned_size(self) -> Size:
        return max(round(self.extent[0] * self.stretch), 1), self.extent[1]

    @property
    def size(self) -> Size:
        width, height = self.unturned_size
        return (height, width) if self.turns % 2 else (width, height)

    @property
    def rotation(self) -> Array:
        return np.asarray(np.linalg.matrix_power(CLOCKWISE, self.turns))

    def from_source(self, pixels: Array) -> Array:
        centred = (pixels - self._centre) * (self.stretch, 1)
        return np.asarray(centred @ self.rotation + np.divide(self.size, 2))

    def to_source(self, pixels: Array) -> Array:
        centred = (pixels - np.divide(self.size, 2)) @ self.rotation.T
        return np.asarray(centred / (self.stretch, 1) + self._centre)

    @property
    def _centre(self) -> Array:
        return np.asarray(np.add(self.corner, np.divide(self.extent, 2)))
