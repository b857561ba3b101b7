"""The road seen from above by inverse perspective mapping, where a lane's edges are parallel."""

from itertools import product

import cv2
import numpy as np

from road_context_ros.camera.lane_detection import Edge
from road_context_ros.camera.line_fit import LANE_LEANS
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.types import Array
from road_context_ros.lane.paper.finder import PaintImage, PaperLaneDetector, visible_edge
from road_context_ros.lane.paper.paint import find_paint, nearest_lines

ROWS, COLUMNS = 128, 256
COARSE = 8
"""The mapping is worked out at every so many pixels, and interpolated between."""
# Across the road, lengths are in camera heights, so a model car's lane fits as a lorry's does.
ASIDE = 4.0
WIDEST_LINE = 0.4
BANDS = (0.3, 0.25, 0.2)
FARTHEST_EDGE = 3.2
REACH = 5.0
"""How far the view goes, as a multiple of the distance to the nearest road in the image."""
MAX_LEAN = 2.0
MIN_COVER = 0.1
CURVES = np.array(
    list(product([0, -0.6, 0.6, -1.3, 1.3, -2.2, 2.2, -3.5, 3.5], np.arange(-6, 7) / 2))
)
"""Bends and headings to try, as how far aside each takes the far end."""
STRAIGHT_WEIGHT = 0.05


class BirdsEye(PaperLaneDetector):
    def edges(self, view: PaintImage, stamp: Stamp) -> dict[int, Edge]:
        camera = view.camera
        foot = np.array([[view.vanishing[0] * view.scale[0], camera.intrinsics.size[1]]])
        if not (near := camera.to_road(foot)[0, 0]) > 0:
            return {}

        def pixels(ahead: Array, right: Array) -> Array:
            """From shares of the view's length, and camera heights to the right."""
            on_road = [near * (1 + (REACH - 1) * ahead), -right * camera.height]
            return camera.to_pixels(np.column_stack(on_road))

        # A cell more on each side, as enlarging does not interpolate in the outermost.
        steps = [(np.arange(-1, n // COARSE + 1) + 0.5) * COARSE / n for n in (COLUMNS, ROWS)]
        right, ahead = np.meshgrid(ASIDE * (2 * steps[0] - 1), _ahead(steps[1]))
        coarse = np.nan_to_num(pixels(ahead.ravel(), right.ravel()) / view.scale - 0.5, nan=-1e4)
        mapping = cv2.resize(
            coarse.reshape(*right.shape, 2).astype(np.float32), None, fx=COARSE, fy=COARSE
        )[COARSE:-COARSE, COARSE:-COARSE]
        above = cv2.remap(view.bgr, mapping, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

        paint = find_paint(above, round(WIDEST_LINE / ASIDE * COLUMNS / 2), self._tuning.contrast)
        source = mapping[paint.y.astype(int), paint.x.astype(int)]
        seen = ((source > 0) & (source < view.bgr.shape[1::-1])).all(axis=1)
        paint = paint.only(seen & (np.abs(paint.lean) < MAX_LEAN))
        lines = _fit(_ahead(paint.y / ROWS), ASIDE * (2 * paint.x / COLUMNS - 1))

        along = _ahead(np.linspace(0, 1, ROWS))
        edges = {
            side: visible_edge(pixels(along, np.polyval(terms, along)), camera.intrinsics, cover)
            for side, (terms, cover) in lines.items()
        }
        return {side: edge for side, edge in edges.items() if edge}


def _ahead(rows: Array) -> Array:
    """Shares of the view's rows as shares of its length. Far road is a few pixels, so has fewer."""
    return np.asarray((REACH**rows - 1) / (REACH - 1))


def _fit(ahead: Array, right: Array) -> dict[int, tuple[Array, float]]:
    """Each side's parabola, and the share of rows with its paint. They share one bend."""
    bins = np.linspace(-FARTHEST_EDGE, FARTHEST_EDGE, 81)
    curve = _straightening(ahead, right, bins)
    starts = nearest_lines(right - np.polyval([*curve, 0], ahead), bins, MIN_COVER * ROWS)
    if len(starts) == 2 and not LANE_LEANS[0] < starts[1] - starts[-1] < LANE_LEANS[1]:
        nearer = min(starts, key=lambda side: abs(starts[side]))
        starts = {nearer: starts[nearer]}
    if not starts:
        return {}
    sides = np.array(list(starts))
    # The bend, the heading, how the edges spread under a wrong pitch, and where each starts.
    terms = np.array([*curve, 0, *starts.values()])
    pull = np.diag([STRAIGHT_WEIGHT] * 2 + [10 * STRAIGHT_WEIGHT] + [1e-9] * len(sides))
    for band in BANDS:
        parabolas = [[terms[0], terms[1] + s * terms[2], terms[3 + i]] for i, s in enumerate(sides)]
        misses = np.abs([right - np.polyval(parabola, ahead) for parabola in parabolas])
        own = misses.min(axis=0) < band
        line, x = misses.argmin(axis=0)[own], ahead[own]
        basis = np.column_stack([x * x, x, sides[line] * x, np.eye(len(sides))[line]])
        terms = np.linalg.solve(
            basis.T @ basis + pull, basis.T @ right[own] + pull[:, 3:] @ terms[3:]
        )
    covers = [len(np.unique(x[line == index])) / ROWS for index in range(len(sides))]
    return {
        int(side): (np.array(parabola), cover)
        for side, parabola, cover in zip(sides, parabolas, covers, strict=True)
        if cover >= MIN_COVER
    }


def _straightening(ahead: Array, right: Array, bins: Array) -> Array:
    """The curve that, taken away, leaves the paint in the fewest columns."""
    columns = ((right - CURVES @ [ahead**2, ahead] - bins[0]) // (2 * (bins[1] - bins[0]))).astype(
        int
    )
    inside = (columns >= 0) & (columns < len(bins) // 2)
    cells = (columns + len(bins) * np.arange(len(CURVES))[:, np.newaxis])[inside]
    counts = np.bincount(cells, minlength=len(CURVES) * len(bins)).reshape(len(CURVES), -1)
    sharpness = np.square(counts).sum(axis=1) / (1 + 0.04 * np.abs(CURVES).sum(axis=1))
    return np.asarray(CURVES[sharpness.argmax()])
