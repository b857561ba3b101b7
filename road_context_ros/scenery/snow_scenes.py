"""Choosing a camera and a winter for an image of which only the drivable part is known."""

from typing import NamedTuple

import cv2
import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Level
from road_context_ros.core.types import Array
from road_context_ros.scenery.snow import Snowed, Winter, add_snow
from road_context_ros.scenery.stage import Pose

MAX_WIDTH = 512
HEIGHTS = (1.1, 1.6)
DIAGONAL_VIEWS = np.radians([62, 82])
SQUARE_SHARE = 0.5
"""Of wide images, cut to between square and 4:3."""


class WinterScene(NamedTuple):
    snowed: Snowed
    winter: Winter
    pose: Pose


def winter_scene(image: CameraImage, road: Array, level: Level, seed: int) -> WinterScene | None:
    """`road` is a map of any size, from 0 to 1. None unless the road runs to a point ahead."""
    if (vanishing := _vanishing(road > 0.5)) is None:
        return None
    random = np.random.default_rng([seed, 2])
    width = min(image.size[0], MAX_WIDTH)
    height = round(image.size[1] * width / image.size[0])
    pixels, road = image.resized((width, height)), cv2.resize(road, (width, height))
    kept = round(height * random.uniform(1, 4 / 3)) if random.random() < SQUARE_SHARE else width
    kept = min(kept, width)
    ahead = vanishing[0] * width
    left = int(np.clip(ahead - kept * random.uniform(0.38, 0.62), 0, width - kept))
    focal = float(np.hypot(kept, height) / 2 / np.tan(random.uniform(*DIAGONAL_VIEWS) / 2))
    curvature = random.normal(0, 0.012) if random.random() < 0.5 else 0.0
    pose = Pose(
        heading=(ahead - left - kept / 2) / focal + 10 * curvature,
        curvature=curvature,
        height=random.uniform(*HEIGHTS),
        focal=focal / kept,
        horizon=vanishing[1],
    )
    winter, part = Winter.drawn(level, seed), np.s_[:, left : left + kept]
    return WinterScene(add_snow(pixels[part], road[part], pose, winter), winter, pose)


def _vanishing(road: Array) -> tuple[float, float] | None:
    """Just above the road's tip, as shares of the width and the height."""
    rows, columns = road.shape
    covered = np.flatnonzero(road.mean(axis=1) > 0.01)
    if len(covered) < rows / 5 or covered[-1] < 0.85 * rows:
        return None
    tip = np.flatnonzero(road[covered[0] + rows // 120]) + 0.5
    if not 0 < len(tip) < columns / 4:
        return None  # A car or a crest hides the tip.
    across, down = float(tip.mean() / columns), float(covered[0] / rows - 0.02)
    return (across, down) if 0.25 < across < 0.75 and 0.23 < down < 0.66 else None
