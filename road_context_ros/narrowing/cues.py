"""What the default's cues see in one image. All but `spectrum` read the backbone's one run."""

from functools import cache

import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import BackboneHead
from road_context_ros.inference.model_folder import SURFACE
from road_context_ros.narrowing import patches

APPEARANCE = "appearance"
CUES = (APPEARANCE, "layout", "roadside", "corridor", "spectrum")
BLOCK = 4
"""Cells. A backbone's maps have sides that this divides."""
MIN_BANK = 1e-4


def look(surface: BackboneHead, image: CameraImage) -> dict[str, Array]:
    """A vector for each cue."""
    maps = surface.run(image)
    features, (free, bank) = maps["features"][0], maps[SURFACE][0]
    blocks = _pooled(features, *(side // BLOCK for side in free.shape))
    edge = (free * (1 - free)).ravel()
    at_edge = features.reshape(len(features), -1) @ edge / (edge.sum() + 0.25)
    # A real bank is often only faintly marked, which the logarithm brings out.
    ground = np.stack([free, np.log(bank + MIN_BANK) / 8])
    return {
        APPEARANCE: maps["embedding"][0],
        "layout": _folded(_pooled(blocks, 4, 4)[:, 2:]),
        "roadside": np.concatenate([at_edge, blocks.max(axis=(1, 2)) / 3]),
        "corridor": _folded(_pooled(ground, 8, 8)[:, 2:]),
        "spectrum": patches.spectrum(patches.road_patches(image)).astype(np.float32),
    }


def _folded(maps: Array) -> Array:
    """Left and right count alike, so that it does not matter which side one drives on."""
    return np.asarray((maps + maps[..., ::-1])[..., : maps.shape[2] // 2].ravel())


def _pooled(maps: Array, rows: int, columns: int) -> Array:
    """Each of CxHxW maps, averaged down to a grid."""
    return np.asarray(_averager(maps.shape[1], rows) @ maps @ _averager(maps.shape[2], columns).T)


@cache
def _averager(cells: int, parts: int) -> Array:
    shares = np.eye(cells, dtype=np.float32).repeat(parts, axis=0)
    return np.asarray(shares.reshape(parts, cells, cells).mean(axis=1))
