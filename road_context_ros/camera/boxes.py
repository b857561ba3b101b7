"""Bounding boxes."""

import numpy as np

from road_context_ros.core.types import Array


def box_iou(first: Array, second: Array) -> Array:
    """Intersection over union, for each box of `first` with each of `second`."""
    low = np.maximum(first.T[:2, :, np.newaxis], second.T[:2, np.newaxis], order="C")
    high = np.minimum(first.T[2:4, :, np.newaxis], second.T[2:4, np.newaxis], order="C")
    shared = (high - low).clip(0).prod(axis=0)
    areas = [(boxes[:, 2:4] - boxes[:, :2]).prod(axis=1) for boxes in (first, second)]
    return np.asarray(shared / (areas[0][:, np.newaxis] + areas[1] - shared).clip(1e-9))
