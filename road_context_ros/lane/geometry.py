"""The lane on the road, as a centre line and a width."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from road_context_ros.core.results import Side
from road_context_ros.core.types import Array

SIGNS = {Side.LEFT: 1, Side.RIGHT: -1}
OPPOSITE = {Side.LEFT: Side.RIGHT, Side.RIGHT: Side.LEFT}
PATH_SHARES = np.linspace(0, 1, 12)
NEAR_POINTS = 6
"""How many of an edge's points tell its place beside the lane."""


class RoadEdge(NamedTuple):
    """An edge on the road, from near to far."""

    points: Array
    """Nx2, in metres."""
    pixels: Array
    confidence: float


@dataclass(frozen=True)
class LaneGeometry:
    """In the terms of the Lane message."""

    offset: float
    heading: float
    curvature: float
    width: float

    @classmethod
    def fitted(cls, edges: Mapping[Side, RoadEdge], width: float) -> "LaneGeometry":
        """From the edges' points on the road. `width` serves where only one is seen."""
        x, y = np.vstack([edge.points for edge in edges.values()]).T
        counts = [len(edge.points) for edge in edges.values()]
        half = np.repeat([SIGNS[side] / 2 for side in edges], counts)
        columns = [np.ones(len(x)), x, x * x / 2]
        if len(edges) == 2:
            # A slightly wrong pitch spreads the edges evenly, which must not bend the centre.
            columns += [half, half * x]
        else:
            y = y - half * width
        # A pixel's error grows with distance, and far roads are not parabolas.
        trust = 1 / (x - x.min() + 4) ** 1.5
        solution = np.linalg.lstsq((columns * trust).T, y * trust, rcond=None)[0].tolist()
        centre, slope, bend = solution[:3]
        if len(edges) == 2:
            width = solution[3] + solution[4] * float(x.min())
        return cls(-centre, -math.atan(slope), bend, width)

    def centre(self, x: float) -> float:
        return -self.offset - math.tan(self.heading) * x + self.curvature * x * x / 2

    def aside(self, edge: RoadEdge) -> float:
        """How far left of the centre line an edge is, where the camera sees it best."""
        near = edge.points[:NEAR_POINTS].tolist()
        return float(sum(y - self.centre(x) for x, y in near) / len(near))

    def edge(self, side: Side) -> float:
        """Its y beside the base frame."""
        return SIGNS[side] * self.width / 2 - self.offset

    def pure_pursuit(self, ahead: float) -> float:
        """The curvature of the arc from the rear axle to the centre line, `ahead` metres on."""
        aside = self.centre(ahead)
        return 2 * aside / (ahead * ahead + aside * aside)


def arc(curvature: float, length: float) -> Array:
    """Points along an arc that leaves the base frame straight ahead."""
    along = length * PATH_SHARES
    turned = curvature * along
    chord = along * np.sinc(turned / (2 * np.pi))
    return np.column_stack([chord * np.cos(turned / 2), chord * np.sin(turned / 2)])
