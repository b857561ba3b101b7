"""Parallel lines on a flat road, fitted to points in an undistorted image.

Lines of one curvature are hyperbolas about a common vanishing point (u, v). At `d` below the
horizon, a line is at `u + lean * d + bend / d`. Its `lean` is its distance to the right of the
camera, in camera heights. Lengths are in units of the square root of the image's area.
"""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from road_context_ros.core.types import Array

SKYLINE = 0.012
"""Nearer the horizon than this, lines run together."""
WIDER_THAN_A_LINE = np.ones((7, 7), np.uint8)
SHIFTS = np.array([0, -0.025, 0.025, -0.06, 0.06])
BENDS = np.array([0, *np.outer([0.0006, 0.0015, 0.003, 0.006, 0.011, 0.02, 0.035], [1, -1]).flat])
TRIALS = np.array(np.meshgrid(SHIFTS, BENDS, [1]), np.float32).reshape(3, -1)
"""Rows of shifts from the guessed vanishing point, bends, and how much each trial counts."""
ANGLE_BINS = 90
# One for each step of the fit: first to all lines, and then to the lane's two.
TOLERANCES = (0.03, 0.018), (0.025, 0.015, 0.01)
FOLLOWING_TOLERANCES = (0.025,), (0.018, 0.01)
MIN_SUPPORT = 0.015
"""The least height of image that a line's points must fill."""
LANE_LEANS = (0.9, 4.6)
"""A lane's width in camera heights: from a lorry's cab to a sports car's bonnet."""
# How far the vanishing point and the bend may stray from the guess, beside one point's error.
PRIOR_SPREAD = np.array([0.05, 0.02, 0.01])
POINT_SPREAD = 0.0006
PRIOR_WEIGHTS = np.square(POINT_SPREAD / PRIOR_SPREAD)
MAX_ANGLE = 0.8
"""Radians between a line and a ridge that still counts for it."""
MAX_SLANT = 1.45
"""Radians from upright. Flatter ridges run across the road: stop lines, and a junction's kerb."""
KEPT_ASIDE = 0.2
"""The last lane is kept until the camera is this many of its heights beyond an edge."""
SAME_LINE = 0.3
"""The difference in lean within which a line is one of the last frame's."""
LINE_HYSTERESIS, SEARCH_HYSTERESIS = 1.5, 1.2
"""How many times as much the last frame's lines count, and its vanishing point and bend."""


class Ridges(NamedTuple):
    """Points on the lines of a map."""

    points: Array
    weights: Array
    """The height of image that each point stands for."""
    slants: Array
    """Which way the ridge runs there: radians from straight down, to the right."""

    def only(self, chosen: Array) -> "Ridges":
        return Ridges(*(values[chosen] for values in self))


class Lines(NamedTuple):
    """Lines of one vanishing point and bend, from left to right."""

    u: float
    v: float
    bend: float
    leans: Array
    support: Array
    """For each line, the height of image that its points fill."""
    reach: float = SKYLINE
    """How near to the horizon the lines were seen."""
    divide: float = 0.0
    """The lean that parts the lane's left edge from its right."""

    def across(self, depths: Array) -> Array:
        """Each line's place at each of `depths` below the horizon: lines x depths."""
        return np.asarray(self.u + self.leans[:, np.newaxis] * depths + self.bend / depths)

    def only(self, chosen: list[int]) -> "Lines":
        return self._replace(leans=self.leans[chosen], support=self.support[chosen])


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


def ridge_slants(heat: Array, places: Array) -> Array:
    """Which way a map's ridges run at `places`, by the structure tensor."""
    across, down = (cv2.Sobel(heat, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    columns, rows = (places * heat.shape[::-1]).astype(int).T
    products = (across * down, (across - down) * (across + down))
    mixed, difference = (cv2.blur(product, (5, 5))[rows, columns] for product in products)
    return np.asarray(-np.arctan2(2 * mixed, difference) / 2)


def fit_ego_lines(
    ridges: Ridges, guess: Array, last: Lines | None = None, *, search: bool = True
) -> Lines | None:
    """The one or two lines that bound the camera's lane.

    `guess` is the vanishing point. The `last` frame's lines, if given, are favoured.
    Without `search` the fit only goes on from them, which is quicker.
    """
    ridges = ridges.only(
        (ridges.points[:, 1] > guess[1] + SKYLINE) & (np.abs(ridges.slants) < MAX_SLANT)
    )
    if ridges.weights.sum() < MIN_SUPPORT:
        return None
    trials = TRIALS
    if last:
        kept = np.array([[last.u - guess[0]], [last.bend], [SEARCH_HYSTERESIS]], np.float32)
        trials = np.hstack([TRIALS, kept]) if search else kept
    lines = _search(ridges, guess, trials)
    of_all, of_ego = TOLERANCES if search else FOLLOWING_TOLERANCES
    for tolerance in of_all if len(lines.leans) else ():
        lines = _refine(lines, ridges, guess, tolerance)
    lines = _ego_lines(lines, last)
    for tolerance in of_ego if len(lines.leans) else ():
        lines = _refine(lines, ridges, guess, tolerance)
    lines = lines.only(_supported(lines))
    return lines if len(lines.leans) else None


def _search(ridges: Ridges, guess: Array, trials: Array) -> Lines:
    """Try shifts and bends, for the pair that gathers the points into the sharpest bunches."""
    points, guess = ridges.points.astype(np.float32), guess.astype(np.float32)
    depth = points[:, 1] - guess[1]
    shifts, bends = trials[:2, :, np.newaxis]
    leans = (points[:, 0] - guess[0] - shifts - bends / depth) / depth
    bins = ((np.arctan(leans) / np.pi + 0.5) * (ANGLE_BINS - 1e-3)).astype(int)
    bins += ANGLE_BINS * np.arange(len(bins))[:, np.newaxis]
    weights = ridges.weights * _agreement(
        ridges.slants.astype(np.float32), leans - bends / depth**2
    )
    counts = np.bincount(bins.ravel(), weights.ravel(), len(bins) * ANGLE_BINS)
    votes = cv2.filter2D(counts.reshape(-1, ANGLE_BINS), -1, np.array([[0.7, 1, 0.7]]))
    # A wrong bend throws far points to the sides, where they would bunch too.
    best = int(np.argmax(np.square(votes[:, 5:-5]).sum(axis=1) * trials[2]))
    row = votes[best]
    highest = cv2.dilate(row[np.newaxis], np.ones((1, 7), np.uint8))[0]
    peaks = np.flatnonzero((row == highest) & (row > 0.6 * MIN_SUPPORT))
    peaks = peaks[np.diff(peaks, prepend=-ANGLE_BINS) > 3]
    found = np.tan(((peaks + 0.5) / ANGLE_BINS - 0.5) * np.pi)
    return Lines(
        float(guess[0] + shifts[best, 0]), float(guess[1]), float(bends[best, 0]), found, row[peaks]
    )


def _agreement(slants: Array, slopes: Array) -> Array:
    """1 for a ridge that runs along a line of that slope, falling to 0 at MAX_ANGLE."""
    apart = np.square((slants - np.arctan(slopes)) / MAX_ANGLE)
    return np.asarray(np.maximum(1 - apart * apart, 0))


def _refine(lines: Lines, ridges: Ridges, guess: Array, tolerance: float) -> Lines:
    """Give each point to its nearest line, and take one Gauss-Newton step with Tukey weights."""
    points, weights, slants = ridges
    depth = points[:, 1] - lines.v
    below = depth > SKYLINE
    depth = np.maximum(depth, SKYLINE)
    slopes = lines.leans[:, np.newaxis] - lines.bend / depth**2
    squaring = 1 / np.hypot(1, slopes)
    misses = (points[:, 0] - lines.across(depth)) * squaring
    nearest = np.abs(misses).argmin(axis=0)
    own = (nearest, np.arange(len(points)))
    miss, slope = misses[own], slopes[own]
    weights = weights * below * _agreement(slants, slope)
    held = weights * np.square(np.maximum(1 - np.square(miss / tolerance), 0))

    jacobian = np.zeros((len(points), 3 + len(lines.leans)))
    jacobian[:, 0], jacobian[:, 1], jacobian[:, 2] = 1, -slope, 1 / depth
    jacobian[own[1], 3 + nearest] = depth
    jacobian *= squaring[own][:, np.newaxis]
    pull = np.full(jacobian.shape[1], 1e-7)
    pull[:3] = PRIOR_WEIGHTS
    astray = np.zeros(len(pull))
    astray[:3] = guess[0] - lines.u, guess[1] - lines.v, -lines.bend
    weighted = jacobian.T * held
    normal, gradient = weighted @ jacobian + np.diag(pull), weighted @ miss + pull * astray
    step = cv2.solve(normal, gradient[:, np.newaxis])[1][:, 0]

    inside = below & (np.abs(miss) < tolerance)
    return Lines(
        lines.u + step[0],
        lines.v + step[1],
        lines.bend + step[2],
        lines.leans + step[3:],
        np.bincount(nearest, weights * inside, len(lines.leans)),
        float(depth[inside].min(initial=1)),
        lines.divide,
    )


def _supported(lines: Lines) -> list[int]:
    return np.flatnonzero(lines.support >= MIN_SUPPORT).tolist()


def _ego_lines(lines: Lines, last: Lines | None) -> Lines:
    """The best seen pair about the camera, with least between them. Failing that, the nearest."""
    narrowest, widest = LANE_LEANS
    leans, strengths = lines.leans.tolist(), np.sqrt(lines.support).tolist()
    divide = 0.0
    if last:
        known = last.leans.tolist()
        nearest = min(known, key=abs)
        divide = KEPT_ASIDE if nearest <= last.divide else -KEPT_ASIDE
        for line, lean in enumerate(leans):
            if any(abs(lean - other) < SAME_LINE for other in known):
                strengths[line] *= LINE_HYSTERESIS
    usable = [line for line in _supported(lines) if abs(leans[line]) < widest - narrowest]

    def merit(pair: tuple[int, int]) -> float:
        between = (line for line in usable if leans[pair[0]] < leans[line] < leans[pair[1]])
        return float(sum(strengths[n] for n in pair) - sum(strengths[n] for n in between))

    pairs = [
        (left, right)
        for left, right in product(usable, usable)
        if leans[left] <= divide < leans[right] and narrowest < leans[right] - leans[left] < widest
    ]
    if pairs:
        chosen = list(max(pairs, key=merit))
    else:
        chosen = sorted(usable, key=lambda line: (abs(leans[line]) + 0.5) / strengths[line])[:1]
    return lines.only(chosen)._replace(divide=divide)
