"""Bounding boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from road_context_ros.core.types import Array


@dataclass(frozen=True, eq=False)
class Boxes:
    """N boxes in an image. Indexing by a mask, a slice or indices gives some of them."""

    xyxy: Array
    """Nx4: left, top, right and bottom, in pixels."""
    scores: Array
    classes: Array
    """Each box's ObjectClass, as an integer."""

    @classmethod
    def from_rows(cls, rows: Array) -> "Boxes":
        """From Nx6: the corners, the score and the class."""
        return cls(rows[:, :4], rows[:, 4], rows[:, 5].astype(int))

    @classmethod
    def empty(cls) -> "Boxes":
        return cls.from_rows(np.empty((0, 6)))

    @classmethod
    def join(cls, parts: Sequence["Boxes"]) -> "Boxes":
        return cls(
            np.vstack([part.xyxy for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.classes for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, chosen: Array | slice) -> "Boxes":
        return Boxes(self.xyxy[chosen], self.scores[chosen], self.classes[chosen])

    @property
    def sizes(self) -> Array:
        """Nx2: width and height."""
        return np.asarray(self.xyxy[:, 2:] - self.xyxy[:, :2])

    @property
    def centres(self) -> Array:
        return np.asarray((self.xyxy[:, :2] + self.xyxy[:, 2:]) / 2)


def box_iou(first: Array, second: Array) -> Array:
    """Intersection over union, for each xyxy row of `first` with each of `second`."""
    low = np.maximum(first.T[:2, :, np.newaxis], second.T[:2, np.newaxis], order="C")
    high = np.minimum(first.T[2:4, :, np.newaxis], second.T[2:4, np.newaxis], order="C")
    shared = (high - low).clip(0).prod(axis=0)
    areas = [(boxes[:, 2:4] - boxes[:, :2]).prod(axis=1) for boxes in (first, second)]
    return np.asarray(shared / (areas[0][:, np.newaxis] + areas[1] - shared).clip(1e-9))
