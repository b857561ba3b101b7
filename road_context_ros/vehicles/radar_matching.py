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
MISS_WEIGHT = 0.3
"""A box with no return says little: it may be a false one, or out of the radar's view."""
MAX_SPARSE, BODY = 2, 7.0
"""Returns in a sparse cluster, and the metres before it that may be the same vehicle."""
MAX_BODY_SPEED_GAP, MAX_DECOY_SPEED_GAP = 0.5, 6.0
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
    centres = ORIGIN * np.expm1(BIN * (first_bins[:, np.newaxis] + np.arange(BINS) + 0.5))
    stds = np.where(views.cut_height, CUT_DEPTH_STD, DEPTH_STD)[:, np.newaxis]
    errors = np.log(centres.clip(1e-3) / depths[:, np.newaxis]) / stds
    priors = np.exp(-(errors**2) / 2) * (abs(errors) < GATE)

    real, boxes = rows < len(depths), rows % len(depths)
    scores = _clusters(rows[real], bins[real], len(depths)) * priors
    best = scores.max(axis=1)
    offsets = bins - np.where(best > 0, scores.argmax(axis=1), BINS)[boxes]
    chosen = real & (offsets >= 0) & (offsets < CLUSTER_BINS)
    depth = _quantiles(x[points[chosen]], rows[chosen], len(depths), NEAR_QUANTILE)
    speed = _quantiles(doppler[points[chosen]], rows[chosen], len(depths), 0.5)

    # A sparse radar sees a vehicle's axles apart, and the nearer is the near side.
    sparse = np.bincount(rows[chosen], minlength=len(depths)) <= MAX_SPARSE
    gaps = abs(doppler[points] - speed[boxes])
    body = real & sparse[boxes] & (gaps < MAX_BODY_SPEED_GAP) & (x[points] > depth[boxes] - BODY)
    np.minimum.at(depth, rows[body], x[points[body]])

    # A guard rail beside a moving car could not have passed for it.
    alike = ~real & ~(gaps > MAX_DECOY_SPEED_GAP)
    decoys = _clusters(rows[alike], bins[alike], shifts.size).reshape(*shifts.shape, BINS)[1:]
    by_chance = (decoys * priors).max(axis=2).mean(axis=0)
    evidence = np.log1p(best) - np.log1p(by_chance)
    return RadarMatches(depth, speed, np.where(best > 0, evidence, MISS_WEIGHT * evidence))


def _clusters(rows: Array, bins: Array, count: int) -> Array:
    """For each row and bin, the returns in a cluster that starts there."""
    counts = np.bincount(rows * BINS + bins, minlength=count * BINS).reshape(count, BINS)
    clusters = counts.copy()
    for step in range(1, CLUSTER_BINS):
        clusters[:, :-step] += counts[:, step:]
    return np.asarray(clusters * (counts > 0))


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
