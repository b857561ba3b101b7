"""The default lane finder: a network marks every line, and geometry picks the lane's two."""

import math

import numpy as np

from road_context_ros.camera.intrinsics import Lens
from road_context_ros.camera.lane_detection import Edge, Sight
from road_context_ros.camera.line_fit import Lines, fit_ego_lines, ridge_points
from road_context_ros.core.image import Picture
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import Chain
from road_context_ros.inference.model_folder import Model
from road_context_ros.inference.runtime import Runtime

LEAST_HEAT = 0.15
LEAST_VANISHING_SHARE = 0.25
POINTS = 16
# An edge this well covered is certain. Bonnets and traffic hide the rest.
FULL_COVER = 0.6
LEAST_REACH = 0.14
"""Edges are drawn at least this near to the horizon, as a share of the road's height."""


class LineFinder:
    """The head gives `lines`, a map of probabilities, and `vanishing`, one that sums to 1."""

    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._chain = Chain(model, runtime)

    def find(self, picture: Picture, lens: Lens, stamp: Stamp) -> Sight:
        def look() -> Sight:
            maps = self._chain.run(picture)
            return read_maps(maps["lines"][0, 0], maps["vanishing"][0, 0], lens)

        return picture.remember(self._chain.key(lens), look)

    def reset(self) -> None:
        """Each picture is judged on its own."""


def read_maps(heat: Array, vanishing: Array, lens: Lens) -> Sight:
    guess, share = _peak(vanishing)
    sight = trace_lane(heat, guess * lens.size, lens)
    return sight if sight.left or sight.right or share > LEAST_VANISHING_SHARE else Sight()


def trace_lane(heat: Array, guess: Array, lens: Lens) -> Sight:
    """Fit the lane to a map of lines, from a `guess` at the vanishing pixel."""
    area_side = math.sqrt(lens.size[0] * lens.size[1])
    scale = np.divide(lens.focal, area_side)
    places, heights = ridge_points(heat, LEAST_HEAT)
    foot = (lens.size[0] / 2, lens.size[1])
    flat = lens.rays(np.vstack([guess, foot, places * lens.size])) * scale
    row_height = lens.size[1] / len(heat) / area_side
    lines = fit_ego_lines(flat[2:], heights * row_height, flat[0])
    if lines is None or (road_height := flat[1, 1] - lines.v) < 4 * row_height:
        return Sight(guess)
    edges: dict[bool, Edge] = {}
    for index, lean in enumerate(lines.leans):
        if edge := _edge(lines.only([index]), road_height, lens, scale):
            edges[bool(lean > 0)] = edge
    fitted = lens.pixels(np.array([[lines.u, lines.v]]) / scale)[0]
    return Sight(fitted if np.isfinite(fitted).all() else guess, edges.get(False), edges.get(True))


def _edge(line: Lines, road_height: float, lens: Lens, scale: Array) -> Edge | None:
    """Follow one line from where it enters the picture."""
    far = min(line.reach, LEAST_REACH * road_height)

    def follow(near: float, shares: Array) -> tuple[Array, Array]:
        depths = far + (near - far) * shares
        flat = np.column_stack([line.across(depths)[0], line.v + depths])
        return depths, lens.pixels(flat / scale)

    depths, pixels = follow(1.2 * road_height, _SEARCHED)
    inside = ((pixels >= 0) & (pixels <= lens.size)).all(axis=1)
    if inside.sum() < 3:
        return None
    near = depths[inside.argmax()]
    pixels = follow(near, _GIVEN)[1]
    cover = line.support[0] / (near - far)
    return Edge(pixels[np.isfinite(pixels[:, 0])], min(float(cover) / FULL_COVER, 1.0))


_SEARCHED = np.linspace(1, 0, 64)
# Closer together towards the horizon, where a pixel is many metres.
_GIVEN = np.linspace(1, 0, POINTS) ** 1.7


def _peak(shares: Array) -> tuple[Array, float]:
    """The centre of a map's highest bump, as shares of its size, and how much the bump holds."""
    row, column = divmod(int(shares.argmax()), shares.shape[1])
    top, left = max(row - 3, 0), max(column - 4, 0)
    bump = shares[top : row + 4, left : column + 5]
    held = float(bump.sum())
    across = bump.sum(axis=0) @ np.arange(bump.shape[1]) / held
    down = bump.sum(axis=1) @ np.arange(bump.shape[0]) / held
    return np.array([left + across + 0.5, top + down + 0.5]) / shares.shape[::-1], held
