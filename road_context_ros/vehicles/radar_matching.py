"""Which radar returns belong to which of the camera's objects."""

from typing import NamedTuple

import numpy as np

from road_context_ros.core.types import Array
from road_context_ros.vehicles.views import Views

BEARING_MARGIN = 0.007
"""Radians that a return may lie outside a box."""
DEPTH_STD, CUT_DEPTH_STD, GATE = 0.17, 0.3, 2.7
"""The camera's relative error, and how many of those a return may be from its guess."""
NEAR_QUANTILE = 0.1
DECOYS, MIN_DECOY_SHIFT = np.array([0, -1, 1, -2, 2]), 0.15
"""Each box is also tried this many widths aside, to see what chance alone would match."""
# Depth is binned by its logarithm, from an origin behind the camera so that near bins are not tiny.
BIN, ORIGIN, BINS, CLUSTER_BINS = 0.012, 10.0, 96, 5


class Returns(NamedTuple):
    """A scan in the camera's ground frame."""

    x: Array
    y: Array
    doppler: Array


class RadarMatches(NamedTuple):
    """A row for each object. NaN where no return is matched."""

    depth: Array
    doppler: Array
    evidence: Array
    """The log of how much better the box is matched than its decoys."""


def match_returns(returns: Returns, views: Views, depths: Array) -> RadarMatches:
    """For each box, the densest cluster within its bearings that is near the camera's depth."""
    ahead = np.flatnonzero(returns.x > 0)
    ahead = ahead[np.argsort(returns.y[ahead] / returns.x[ahead])]
    x, y, doppler = (column[ahead] for column in returns)
    shifts = np.outer(DECOYS, (views.left - views.right).clip(MIN_DECOY_SHIFT))
    edges = np.array([views.right - BEARING_MARGIN + shifts, views.left + BEARING_MARGIN + shifts])
    rows, points = _pairs(*np.searchsorted(y / x, edges.reshape(2, -1)))

    first_bins = _bin(depths) - BINS // 2
    bins = _bin(x)[points] - np.tile(first_bins, len(DECOYS))[rows]
    near = (bins >= 0) & (bins < BINS)
    rows, points, bins = rows[near], points[near], bins[near]
    counts = np.bincount(rows * BINS + bins, minlength=shifts.size * BINS)
    counts = counts.reshape(*shifts.shape, BINS)
    clusters = counts.copy()
    for step in range(1, CLUSTER_BINS):
        clusters[..., :-step] += counts[..., step:]
    centres = ORIGIN * np.expm1(BIN * (first_bins[:, np.newaxis] + np.arange(BINS) + 0.5))
    stds = np.where(views.cut_height, CUT_DEPTH_STD, DEPTH_STD)[:, np.newaxis]
    errors = np.log(centres.clip(1e-3) / depths[:, np.newaxis]) / stds
    scores = clusters * (counts > 0) * (np.exp(-(errors**2) / 2) * (abs(errors) < GATE))
    best = scores.max(axis=2)

    starts = np.where(best[0] > 0, scores[0].argmax(axis=1), BINS)
    real = rows < len(depths)
    rows, points, bins = rows[real], points[real], bins[real]
    chosen = (bins >= starts[rows]) & (bins < starts[rows] + CLUSTER_BINS)
    rows, points = rows[chosen], points[chosen]
    return RadarMatches(
        depth=_quantiles(x[points], rows, len(depths), NEAR_QUANTILE),
        doppler=_quantiles(doppler[points], rows, len(depths), 0.5),
        evidence=np.log1p(best[0]) - np.log1p(best[1:].mean(axis=0)),
    )


def _bin(depths: Array) -> Array:
    return np.asarray(np.log1p(depths / ORIGIN) / BIN, int)


def _pairs(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every row, with each index from its start to its end."""
    counts = ends - starts
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) + (ends - counts.cumsum())[rows]


def _quantiles(values: Array, rows: Array, count: int, quantile: float) -> Array:
    """Of each row's values. NaN for a row that has none."""
    ordered = np.append(values[np.lexsort((values, rows))], np.nan)
    sizes = np.bincount(rows, minlength=count)
    return np.asarray(
        ordered[np.where(sizes, sizes.cumsum() - sizes + (sizes * quantile).astype(int), -1)]
    )
