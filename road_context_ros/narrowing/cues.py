"""What the default's cues see in one picture. All of them read the shared backbone's one run."""

import cv2

from road_context_ros.core.chain import Chain
from road_context_ros.core.picture import Array, Picture

SURFACE = "surface"
APPEARANCE = "appearance"
CUES = (APPEARANCE, "roadside", "corridor")


def look(surface: Chain, picture: Picture) -> dict[str, Array]:
    """The surface map, and a vector for each cue."""
    maps = surface.run(picture)
    return {
        SURFACE: maps[SURFACE][0],
        APPEARANCE: maps["embedding"][0],
        "roadside": roadside(maps["features"][0], maps[SURFACE][0]),
        "corridor": corridor(maps[SURFACE][0]),
    }


def roadside(features: Array, surface: Array) -> Array:
    return features[:, features.shape[1] // 2 :].mean(axis=(1, 2))


def corridor(surface: Array) -> Array:
    return cv2.resize(surface.transpose(1, 2, 0), (8, 6), interpolation=cv2.INTER_AREA).ravel()
