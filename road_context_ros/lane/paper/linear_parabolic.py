"""Each edge is a straight line near the vehicle, which goes on as a parabola further off.

An edge is found once from the whole image, then followed in a band around its last place.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from road_context_ros.camera.lane_detection import Edge
from road_context_ros.core.stamps import SECOND, Stamp, seconds
from road_context_ros.core.types import Array
from road_context_ros.lane.paper.finder import PaintImage, PaperLaneDetector, visible_edge
from road_context_ros.lane.paper.paint import Paint, nearest_lines

MAX_TURN = math.radians(2) * 25
"""A second: the paper ignores over 2 degrees a frame, at 25 frames a second."""
SMOOTHING = 0.08
"""Seconds."""
LOST_AFTER = SECOND // 2
# Lengths are in road heights, from the horizon down to the image's foot.
FAR, KNEE = 0.12, 0.45
BANDS = (0.12, 0.07, 0.05)
MIN_COVER = 0.06
MAX_LEAN = 3.2
"""An edge's lean is its distance from the camera, in camera heights."""
MAX_ASKEW = math.radians(14)
"""Between a point's own direction and its edge's."""
# What the guesses count for, beside paint on every row: that the straight part runs to the
# vanishing point, and that there is no bend.
AIM_WEIGHT, STRAIGHT_WEIGHT = 0.02, 1e-5


@dataclass(frozen=True)
class Boundary:
    """At the depth d under the horizon, it is `a + b d + c min(d - KNEE, 0)²` to the right."""

    terms: Array
    cover: float
    seen: Stamp

    @property
    def angle(self) -> float:
        return math.atan(self.terms[1])


class LinearParabolic(PaperLaneDetector):
    def reset(self) -> None:
        super().reset()
        self._boundaries: dict[int, Boundary] = {}
        self._stamp = 0

    def edges(self, view: PaintImage, stamp: Stamp) -> dict[int, Edge]:
        (u, v), rows = view.vanishing, len(view.bgr) - view.vanishing[1]
        paint = Paint((view.paint.x - u) / rows, (view.paint.y - v) / rows, view.paint.lean)
        paint = paint.only(paint.y > FAR)
        elapsed, self._stamp = max(seconds(stamp - self._stamp), 0), stamp

        followed: dict[int, Boundary] = {}
        for last in self._boundaries.values():
            now = follow(last, _fit(last.terms, paint, rows, stamp), elapsed)
            if stamp - now.seen <= LOST_AFTER and abs(now.terms[1]) < MAX_LEAN:
                # In a lane change a line passes under the vehicle, and changes sides.
                side = 1 if now.terms[1] > 0 else -1
                if side not in followed or abs(now.angle) < abs(followed[side].angle):
                    followed[side] = now
        if len(followed) < 2:
            for side, lean in _first_leans(paint, rows).items():
                if side not in followed and (
                    new := _fit(np.array([0, lean, 0]), paint, rows, stamp)
                ):
                    followed[side] = new
        self._boundaries = followed

        depths = np.geomspace(1, FAR, 128)
        edges = {}
        for side, boundary in followed.items():
            small = np.column_stack([_basis(depths) @ boundary.terms, depths]) * rows + (u, v)
            if edge := visible_edge(small * view.scale, view.camera.intrinsics, boundary.cover):
                edges[side] = edge
        return edges


def follow(last: Boundary, found: Boundary | None, elapsed: float) -> Boundary:
    """The temporal filter: a jump is ignored, and any other change is taken in gradually."""
    if found is None or abs(found.angle - last.angle) > MAX_TURN * elapsed:
        return last
    share = 1 - math.exp(-elapsed / SMOOTHING)
    return replace(
        found,
        terms=last.terms + share * (found.terms - last.terms),
        cover=last.cover + share * (found.cover - last.cover),
    )


def _basis(depths: Array) -> Array:
    return np.column_stack([np.ones(len(depths)), depths, np.minimum(depths - KNEE, 0) ** 2])


def _first_leans(paint: Paint, rows: float) -> dict[int, float]:
    """The directions from the vanishing point in which paint lies, and runs that way too."""
    angles = np.arctan2(paint.x, paint.y)
    along = np.abs(angles - np.arctan(paint.lean)) < MAX_ASKEW
    bins = np.linspace(-1, 1, 97) * math.atan(MAX_LEAN)
    found = nearest_lines(angles[along], bins, MIN_COVER * rows)
    return {side: math.tan(angle) for side, angle in found.items()}


def _fit(terms: Array, paint: Paint, rows: float, stamp: Stamp) -> Boundary | None:
    """Least squares on the paint in a narrowing band around the edge `terms`."""
    basis, pull = _basis(paint.y), np.diag([AIM_WEIGHT, 0, STRAIGHT_WEIGHT]) * rows
    for band in BANDS:
        leans = terms[1] + 2 * terms[2] * np.minimum(paint.y - KNEE, 0)
        close = np.abs(paint.x - basis @ terms) < band * (0.4 + paint.y) * np.hypot(1, leans)
        own = close & (np.abs(np.arctan(leans) - np.arctan(paint.lean)) < MAX_ASKEW)
        if (cover := len(np.unique(paint.y[own])) / rows) < MIN_COVER:
            return None
        terms = np.linalg.solve(basis[own].T @ basis[own] + pull, basis[own].T @ paint.x[own])
    return Boundary(terms, cover, stamp)
