"""Parallel lines on a flat road, fitted to points in an undistorted image.

Lines of one curvature are hyperbolas about a common vanishing point (u, v). At `d` below the
horizon, a line is at `u + lean * d + bend / d`. Its `lean` is its distance to the right of the
camera, in camera heights. Lengths are in units of the square root of the image's area.
"""

from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from road_context_ros.core.types import Array

SKYLINE = 0.012
"""Nearer the horizon than this, lines run together."""
WIDER_THAN_A_LINE = np.ones((7, 7), np.uint8)
SHIFTS = np.array([0, -0.025, 0.025, -0.06, 0.06])
BENDS = np.array([0, *np.outer([0.0006, 0.0015, 0.003, 0.006, 0.011, 0.02, 0.035], [1, -1]).flat])
TRIALS = np.array(np.meshgrid(SHIFTS, BENDS), np.float32).reshape(2, -1, 1)
ANGLE_BINS = 90
ALL_TOLERANCES, EGO_TOLERANCES = (0.03, 0.018), (0.025, 0.015, 0.01)
MIN_SUPPORT = 0.015
"""The least height of image that a line's points must fill."""
LANE_LEANS = (0.9, 4.6)
"""A lane's width in camera heights: from a lorry's cab to a sports car's bonnet."""
# How far the vanishing point and the bend may stray from the guess, beside one point's error.
PRIOR_SPREAD = np.array([0.05, 0.02, 0.01])
POINT_SPREAD = 0.0006


@dataclass(frozen=True)
class Lines:
    u: float
    v: float
    bend: float
    leans: Array
    support: Array
    """For each line, the height of image that its points fill."""
    reach: float = SKYLINE
    """How near to the horizon the lines were seen."""

    def across(self, depths: Array) -> Array:
        """Each line's place at each of `depths` below the horizon: lines x depths."""
        return np.asarray(self.u + self.leans[:, np.newaxis] * depths + self.bend / depths)

    def only(self, chosen: list[int]) -> "Lines":
        return replace(self, leans=self.leans[chosen], support=self.support[chosen])


def ridge_points(heat: Array, least: float) -> tuple[Array, Array]:
    """Where each row of a map peaks, as shares of its width and height, and how high."""
    # A line is thin. What stands out of a wide patch is all that counts of it.
    heat = cv2.morphologyEx(heat, cv2.MORPH_TOPHAT, WIDER_THAN_A_LINE)
    middle = heat[:, 1:-1]
    rows, columns = np.nonzero((middle > least) & (middle >= heat[:, :-2]) & (middle > heat[:, 2:]))
    left, peak, right = (heat[rows, columns + step] for step in range(3))
    between = (right - left) / (2 * (2 * peak - left - right))
    places = np.column_stack([columns + 1.5 + between, rows + 0.5]) / heat.shape[::-1]
    return places, peak


def fit_ego_lines(points: Array, weights: Array, guess: Array) -> Lines | None:
    """The one or two lines that bound the camera's lane, from left to right.

    A point's weight is the height of image that it stands for. `guess` is the vanishing point.
    """
    below = points[:, 1] > guess[1] + SKYLINE
    points, weights = points[below], weights[below]
    if weights.sum() < MIN_SUPPORT:
        return None
    lines = _search(points, weights, guess)
    for tolerances, choose in ((ALL_TOLERANCES, _ego_lines), (EGO_TOLERANCES, _supported)):
        for tolerance in tolerances if len(lines.leans) else ():
            lines = _refine(lines, points, weights, guess, tolerance)
        lines = lines.only(choose(lines))
    return lines if len(lines.leans) else None


def _search(points: Array, weights: Array, guess: Array) -> Lines:
    """Try shifts and bends, for the pair that gathers the points into the sharpest bunches."""
    points, guess = points.astype(np.float32), guess.astype(np.float32)
    depth = points[:, 1] - guess[1]
    shifts, bends = TRIALS
    leans = (points[:, 0] - guess[0] - shifts - bends / depth) / depth
    bins = ((np.arctan(leans) / np.pi + 0.5) * (ANGLE_BINS - 1e-3)).astype(int)
    bins += ANGLE_BINS * np.arange(len(bins))[:, np.newaxis]
    counts = np.bincount(bins.ravel(), np.tile(weights, len(bins)), len(bins) * ANGLE_BINS)
    votes = cv2.filter2D(counts.reshape(-1, ANGLE_BINS), -1, np.array([[0.7, 1, 0.7]]))
    # A wrong bend throws far points to the sides, where they would bunch too.
    best = int(np.argmax(np.square(votes[:, 5:-5]).sum(axis=1)))
    row = votes[best]
    highest = cv2.dilate(row[np.newaxis], np.ones((1, 7), np.uint8))[0]
    peaks = np.flatnonzero((row == highest) & (row > 0.6 * MIN_SUPPORT))
    peaks = peaks[np.diff(peaks, prepend=-ANGLE_BINS) > 3]
    found = np.tan(((peaks + 0.5) / ANGLE_BINS - 0.5) * np.pi)
    return Lines(
        float(guess[0] + shifts[best, 0]), float(guess[1]), float(bends[best, 0]), found, row[peaks]
    )


def _refine(lines: Lines, points: Array, weights: Array, guess: Array, tolerance: float) -> Lines:
    """Give each point to its nearest line, and take one Gauss-Newton step."""
    depth = points[:, 1] - lines.v
    weights = np.where(depth > SKYLINE, weights, 0)
    depth = depth.clip(SKYLINE)
    slopes = lines.leans[:, np.newaxis] - lines.bend / depth**2
    squaring = 1 / np.hypot(1, slopes)
    misses = (points[:, 0] - lines.across(depth)) * squaring
    nearest = np.abs(misses).argmin(axis=0)
    own = (nearest, np.arange(len(points)))
    miss = misses[own]
    held = weights * np.square((1 - np.square(miss / tolerance)).clip(0))

    jacobian = np.zeros((len(points), 3 + len(lines.leans)))
    jacobian[:, 0], jacobian[:, 1], jacobian[:, 2] = 1, -slopes[own], 1 / depth
    jacobian[own[1], 3 + nearest] = depth
    jacobian *= squaring[own][:, np.newaxis]
    pull = np.full(jacobian.shape[1], 1e-7)
    pull[:3] = np.square(POINT_SPREAD / PRIOR_SPREAD)
    astray = np.zeros(len(pull))
    astray[:3] = guess[0] - lines.u, guess[1] - lines.v, -lines.bend
    weighted = jacobian.T * held
    step = np.linalg.solve(weighted @ jacobian + np.diag(pull), weighted @ miss + pull * astray)

    inside = weights * (np.abs(miss) < tolerance)
    return Lines(
        lines.u + step[0],
        lines.v + step[1],
        lines.bend + step[2],
        lines.leans + step[3:],
        np.bincount(nearest, inside, len(lines.leans)),
        float(depth[inside > 0].min(initial=1)),
    )


def _supported(lines: Lines) -> list[int]:
    return np.flatnonzero(lines.support >= MIN_SUPPORT).tolist()


def _ego_lines(lines: Lines) -> list[int]:
    """The best seen pair about the camera, with least between them. Failing that, the nearest."""
    narrowest, widest = LANE_LEANS
    leans, strengths = lines.leans.tolist(), np.sqrt(lines.support).tolist()
    usable = [line for line in _supported(lines) if abs(leans[line]) < widest - narrowest]

    def merit(pair: tuple[int, int]) -> float:
        between = (line for line in usable if leans[pair[0]] < leans[line] < leans[pair[1]])
        return float(sum(strengths[n] for n in pair) - sum(strengths[n] for n in between))

    pairs = [
        (left, right)
        for left, right in product(usable, usable)
        if leans[left] <= 0 < leans[right] and narrowest < leans[right] - leans[left] < widest
    ]
    if pairs:
        return list(max(pairs, key=merit))
    return sorted(usable, key=lambda line: (abs(leans[line]) + 0.5) / strengths[line])[:1]
