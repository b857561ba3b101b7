"""Scaling features to a mean of zero and a standard deviation of about one."""

from typing import NamedTuple

import numpy as np

from road_context_ros.core.types import Array


class Standardiser(NamedTuple):
    """`export.Standardise` is the same, as a layer."""

    mean: Array
    std: Array

    @classmethod
    def fit(cls, features: Array, floor: float = 0.0) -> "Standardiser":
        """Each std gains `floor` times their mean, so that a near-constant feature stays small."""
        std = features.std(axis=0)
        std += floor * std.mean()
        return cls(features.mean(axis=0), np.where(std > 1e-6, std, 1))

    def __call__(self, features: Array) -> Array:
        return np.asarray((features - self.mean) / self.std)
