"""The default lane finder: a network marks every line, and geometry picks the lane's two."""

import math

import numpy as np

from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.camera.lane_detection import Edge, LaneDetection
from road_context_ros.camera.line_fit import (
    Lines,
    Ridges,
    fit_ego_lines,
    ridge_points,
    ridge_slants,
)
from road_context_ros.core.image import CameraImage
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import BackboneHead
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime

MIN_HEAT = 0.15
MIN_VANISHING_SHARE = 0.25
POINTS = 16
# An edge this well covered is certain. Bonnets and traffic hide the rest.
FULL_COVER = 0.6
MIN_REACH = 0.14
"""Edges are drawn at least this near to the horizon, as a share of the road's height."""
REMEMBERED = SECOND // 2
"""How long a frame's lines are favoured in the frames after it."""
SEARCH_PERIOD = SECOND // 6
"""How often every bend is tried. In between, the fit starts from the last frame's."""


class NetworkLaneDetector:
    """The head gives `lines`, a map of probabilities, and `vanishing`, one that sums to 1."""

    def __init__(self, model: ModelFolder, runtime: Runtime) -> None:
        self._network = BackboneHead(model, runtime)
        self._last: Lines | None = None
        self._stamp = self._searched = 0

    def detect(self, image: CameraImage, intrinsics: Intrinsics, stamp: Stamp) -> LaneDetection:
        maps = self._network.run(image)
        guess, share = _peak(maps["vanishing"][0, 0])
        last = self._last if 0 < stamp - self._stamp <= REMEMBERED else None
        search = last is None or stamp - self._searched >= SEARCH_PERIOD
        if search:
            self._searched = stamp
        heat = maps["lines"][0, 0]
        detection, lines = _trace(heat, guess * intrinsics.size, intrinsics, last, search=search)
        if detection.left or detection.right:
            self._last, self._stamp = lines, stamp
            return detection
        return detection if share > MIN_VANISHING_SHARE else LaneDetection()

    def reset(self) -> None:
        self._last = None


def trace_lane(heat: Array, guess: Array, intrinsics: Intrinsics) -> LaneDetection:
    """Fit the lane to a map of lines, from a `guess` at the vanishing pixel."""
    return _trace(heat, guess, intrinsics, None, search=True)[0]


def _trace(
    heat: Array, guess: Array, intrinsics: Intrinsics, last: Lines | None, *, search: bool
) -> tuple[LaneDetection, Lines | None]:
    area_side = math.sqrt(intrinsics.size[0] * intrinsics.size[1])
    scale = np.divide(intrinsics.focal, area_side)
    places, heights = ridge_points(heat, MIN_HEAT)
    foot = (intrinsics.size[0] / 2, intrinsics.size[1])
    flat = intrinsics.rays(np.vstack([guess, foot, places * intrinsics.size])) * scale
    row_height = intrinsics.size[1] / len(heat) / area_side
    ridges = Ridges(flat[2:], heights * row_height, ridge_slants(heat, places))
    lines = fit_ego_lines(ridges, flat[0], last, search=search)
    if lines is None or (road_height := flat[1, 1] - lines.v) < 4 * row_height:
        return LaneDetection(guess), None
    edges: dict[bool, Edge] = {}
    for index, lean in enumerate(lines.leans):
        if edge := _edge(lines.only([index]), road_height, intrinsics, scale):
            edges[bool(lean > lines.divide)] = edge
    fitted = intrinsics.pixels(np.array([[lines.u, lines.v]]) / scale)[0]
    vanishing = fitted if np.isfinite(fitted).all() else guess
    return LaneDetection(vanishing, edges.get(False), edges.get(True)), lines


def _edge(line: Lines, road_height: float, intrinsics: Intrinsics, scale: Array) -> Edge | None:
    """Follow one line from where it enters the image."""
    far = min(line.reach, MIN_REACH * road_height)

    def follow(near: float, shares: Array) -> tuple[Array, Array]:
        depths = far + (near - far) * shares
        flat = np.column_stack([line.across(depths)[0], line.v + depths])
        return depths, intrinsics.pixels(flat / scale)

    depths, pixels = follow(1.2 * road_height, _SEARCHED)
    inside = ((pixels >= 0) & (pixels <= intrinsics.size)).all(axis=1)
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
