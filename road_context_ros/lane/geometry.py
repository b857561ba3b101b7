"""The lane on the road, as a centre line and a width."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from road_context_ros.core.results import Side
from road_context_ros.core.types import Array

SIGNS = {Side.LEFT: 1, Side.RIGHT: -1}
PATH_POINTS = 12


@dataclass(frozen=True)
class LaneGeometry:
    """In the terms of the Lane message."""

    offset: float
    heading: float
    curvature: float
    width: float

    @classmethod
    def fitted(cls, edges: Mapping[Side, Array], width: float) -> "LaneGeometry":
        """From the edges' points on the road. `width` serves where only one is seen."""
        x, y = np.vstack(list(edges.values())).T
        half = np.repeat([SIGNS[side] / 2 for side in edges], [len(e) for e in edges.values()])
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

    def edge(self, side: Side) -> float:
        """Its y beside the base frame."""
        return SIGNS[side] * self.width / 2 - self.offset

    def pure_pursuit(self, ahead: float) -> float:
        """The curvature of the arc from the rear axle to the centre line, `ahead` metres on."""
        aside = self.centre(ahead)
        return 2 * aside / (ahead * ahead + aside * aside)


def arc(curvature: float, length: float) -> Array:
    """Points along an arc that leaves the base frame straight ahead."""
    along = np.linspace(0, length, PATH_POINTS)
    turned = curvature * along
    chord = along * np.sinc(turned / (2 * np.pi))
    return np.column_stack([chord * np.cos(turned / 2), chord * np.sin(turned / 2)])
